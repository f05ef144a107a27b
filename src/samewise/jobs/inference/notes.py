"""What the reader of an estimate should know about the links behind it."""

from samewise.analysis.inference.calibration import one_partner_each
from samewise.jobs.inference.links import UsableLinks
from samewise.jobs.inference.rates import STATED, Rates

_FEW = 50


def cautions(data: UsableLinks) -> list[str]:
    """The notes that are also given as warnings."""
    found = []
    if used := [one.name for one in data.evidence]:
        found.append(
            f"{', '.join(used)} {'were' if len(used) > 1 else 'was'} evidence for the links, so "
            "even false links agree there, and records that differ are missed. If the other "
            "columns suffice, link again with --ignore."
        )
    if data.links.size < _FEW and not data.negligible(data.stated_rate):
        found.append(f"With {data.links.size} links, the correction and its intervals are rough.")
    return found


def remarks(data: UsableLinks, rates: Rates, rate: float) -> list[str]:
    found, stated = [], data.stated_rate
    if data.from_one_file:
        found.append("All variables are from one file, so false links do not matter.")
    elif data.negligible(rate):
        found.append("Hardly a false link is expected, so nothing was corrected.")
    if dropped := int(data.linkage.linked.sum()) - data.links.size:
        found.append(f"{dropped:,} link{'s lack' if dropped > 1 else ' lacks'} a value: left out.")
    if rates.source == STATED and abs(rate - stated) > 0.02 + 0.25 * stated:
        found.append(
            f"The probabilities put the false links at {stated:.1%}, and the linked data at "
            f"{rate:.1%}. A reviewed sample would settle it (--review)."
        )
    if one_partner_each(data.chances, data.competing) is not None:
        shared = (data.competing > data.chances).sum()
        found.append(
            f"{shared:,} links share a record with another. If nobody is in a file twice, "
            "link with --cardinality one-to-one."
        )
    return found
