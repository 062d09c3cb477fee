"""Decide how much of the labels' disagreement with the features is noise, and how much is classes that overlap.

The likelihood is nearly flat between "sharp features, much noise" and "faint features, right labels", and to mistake
the second for the first spoils good labels. So labels are taken as right, and noise as even, until the rows show
otherwise. `benchmarks.overlap` measures both kinds of mistake: run it after any change here. Gains are log-likelihoods.
"""

from labelmend.noise.fitting import RATE_SPREAD, Account, Fit
from labelmend.noise.posterior import NoiseModel

FAINT_GAIN = 32.0  # features that gain less can look sharp by chance

# How sure the features are on average, once noise is allowed for. Certain ones leave no room for overlap.
SURE, SHARP, CERTAIN = 0.82, 0.87, 0.94
LEAST_SKILL = 0.4  # with less, a pattern merely explains the smaller classes away as slips of the largest

# Overlap fades as rows get clearer, and noise does not. So noise *shows* where the clearest rows keep this share of all
# rows' disagreement; more where the features are near faint. A fit drifts short of that rate, and if it keeps
# NEAR_SHARE of it, is put back.
KEPT_SHARE, NEAR_SHARE = 0.33, 0.5

EARNED_GAIN, SHARP_GAIN = 10.0, 5.0  # for noise that does not show; the second is enough under sharp features

# Two classes that overlap look like a pattern of noise, so a pattern pays this gain for each further label that it
# calls wrong. It pays less where labels also slip at random, since whoever does that errs in patterns too.
PRICE, PRICE_BESIDE_SLIPS = 0.25, 0.1
ODDITY_SHARE = 0.5
CROWD = 8  # votes a row, from which voters' shared mistakes would pass for each one's pattern


def choose(fit: Fit, *, uncorrected: bool = False) -> NoiseModel:
    """The least noise that accounts for the votes.

    Views are `uncorrected` if they were learned from the noisy labels as they are, as a user's probabilities were.
    They hold the noise, so the likelihood has little to say of it.
    """
    return _for_one_source(fit, uncorrected) if len(fit.labels.sources.names) == 1 else _for_several(fit)


def _for_one_source(fit: Fit, uncorrected: bool) -> NoiseModel:
    if not fit.predictive or fit.feature_gain < FAINT_GAIN:
        return fit.flawless()
    bold, (clear, overall) = fit.bold(), fit.disagreement
    shown = clear >= overall * (KEPT_SHARE + FAINT_GAIN / fit.feature_gain)
    if (bold.sureness >= CERTAIN and bold.skill >= LEAST_SKILL) or (uncorrected and shown and bold.sureness >= SURE):
        return bold.model
    patterned = fit.patterned()
    even = fit.even(patterned)
    noisy = shown or even.gain >= EARNED_GAIN or _sharp(even)
    if _sharp(patterned) or (shown and patterned.sureness >= SURE):
        price = fee = 0.0
    else:
        price, fee = PRICE_BESIDE_SLIPS if shown and even.gain > 0 else PRICE, 0 if noisy else EARNED_GAIN
    lead = _lead(patterned, even, price) + min(even.gain, 0)  # over no noise at all, where that fits better
    if lead > fee and patterned.skill >= LEAST_SKILL:
        account = patterned
    elif noisy:
        account = even
    else:
        return fit.flawless()
    drifted = shown and NEAR_SHARE * clear <= account.wrong / fit.rows < clear - RATE_SPREAD
    return (fit.at_rate(account, clear) if drifted else account).model


def _for_several(fit: Fit) -> NoiseModel:
    """Sources check each other, so their noise is never in doubt: only its pattern."""
    labels, patterned = fit.labels, fit.patterned()
    even = fit.even(patterned)
    crowd = labels.votes.nnz >= CROWD * len(labels) and not labels.sources.one_sided.any()
    price = 0 if patterned.sureness >= SURE else PRICE
    return (patterned if not crowd and _lead(patterned, even, price) > 0 else even).model


def _sharp(account: Account) -> bool:
    return account.sureness >= SHARP and account.gain >= SHARP_GAIN


def _lead(patterned: Account, even: Account, price: float) -> float:
    """What a pattern gains, less its price, and less part of its oddity, since it was picked to fit these very rows."""
    further = max(patterned.wrong - even.wrong, 0)
    return patterned.gain - even.gain - ODDITY_SHARE * patterned.oddity - price * further
