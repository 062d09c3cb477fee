import subprocess
import sys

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


def test_a_saved_model_encodes_new_texts_in_a_new_process(tmp_path):
    download(ONNX)
    tickets = pl.read_csv("examples/tickets.csv").head(150)
    labelmend.train(tickets, label="team", text="text", encoder=ONNX, output=tmp_path / "model")
    (tmp_path / "new.csv").write_text("text\nI forgot my password\nThe courier never brought my parcel\n")
    command = [sys.executable, "-m", "labelmend", "predict", "model", "new.csv", "-o", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert pl.read_csv(tmp_path / "out.csv")["predicted_label"].to_list() == ["login", "shipping"]


def test_a_folder_without_a_model_is_named(tmp_path, topics):
    with pytest.raises(labelmend.InputError, match=r"needs config\.json"):
        labelmend.clean(topics(), label="label", text="text", encoder=str(tmp_path))


def test_a_model_refuses_another_revision_of_its_encoder(tmp_path, monkeypatch):
    download(ONNX)
    labelmend.train(pl.read_csv("examples/tickets.csv").head(40), label="team", encoder=ONNX, output=tmp_path / "model")
    monkeypatch.setattr(encoders._load(ONNX), "fingerprint", "another")
    with pytest.raises(labelmend.InputError, match="has changed since this model was trained"):
        labelmend.predict(tmp_path / "model", {"text": ["late again"]})
