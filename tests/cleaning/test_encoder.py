import numpy as np
import polars as pl
import pytest

import labelmend
from labelmend.features import encoders

ONNX, SAFETENSORS = "Xenova/all-MiniLM-L6-v2", "all-MiniLM-L6-v2"


def download(name):
    try:
        return encoders.Encoder.open(name)
    except labelmend.InputError as error:
        pytest.skip(f"needs the network: {error}")


def test_both_forms_of_a_model_give_the_same_meaningful_vectors():
    texts = pl.Series(["my parcel is late", None, "the package has not arrived", "reset my password"])
    first, second = (download(name).encode(texts) for name in (ONNX, SAFETENSORS))
    np.testing.assert_allclose(first, second, atol=0.005)
    assert np.isnan(first[1]).all()
    assert first[0] @ first[2] > first[0] @ first[3] + 0.2


def test_a_rerun_does_not_encode_again(monkeypatch):
    download(ONNX)
    tickets = pl.read_csv("examples/tickets.csv").head(150)
    first = labelmend.clean(tickets, label="team", encoder=ONNX)
    monkeypatch.setattr(encoders._load(ONNX), "encode", lambda *_: pytest.fail("encoded again"))
    assert labelmend.clean(tickets, label="team", encoder=ONNX).table.equals(first.table)
    assert 8 <= first.summary["actions"]["fix"] <= 22


def test_a_folder_without_a_model_is_named(tmp_path, topics):
    with pytest.raises(labelmend.InputError, match=r"needs config\.json"):
        labelmend.clean(topics(), label="label", text="text", encoder=str(tmp_path))
