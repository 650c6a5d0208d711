"""Number the files just read among the history's sources, and settle the order in which they were added."""

from dataclasses import dataclass

from relief.domain.sources import Source


@dataclass
class Arrivals:
    sources: list[Source]
    """Every source, by number."""
    numbers: list[int]
    """The number of each source just read."""


def place_sources(read: list[Source], earlier: list[Source], *, adding: bool, repeating: bool) -> Arrivals:
    """A file that was taken in before keeps its place, so reading it again never undoes a later correction."""
    sources = [source.model_copy(update={"just_read": False}) for source in earlier]
    in_use = [source for source in sources if not source.replaced]
    known = {(source.content, source.text_only): source for source in reversed(in_use)}
    arrival, numbers = 1 + max((source.arrival for source in sources), default=0), []
    for source in read:
        if same := known.pop((source.content, source.text_only), None):
            kept = same.model_dump(include={"number", "arrival", "first_version", "drops_missing"})
            sources[same.number] = source.model_copy(update=kept | {"accounts": same.accounts})
            numbers.append(same.number)
            for twin in (old for old in in_use if old is not same and old.content == same.content):
                twin.replaced = True  # Format 1 listed a file again each time that it was read.
            continue
        number = len(sources)
        versions = [old for old in in_use if (repeating or not adding) and _is_newer_version(source, old)]
        first_version = versions[-1].first_version if versions else number
        sources.append(source.model_copy(update={"number": number, "arrival": arrival, "first_version": first_version}))
        numbers.append(number)
    if not adding:
        for source in sources:
            source.replaced = not source.just_read
    return Arrivals(sources, numbers)


def _is_newer_version(new: Source, old: Source) -> bool:
    """The same file, grown or corrected, and not another month's extract saved under its name."""
    if not (new.dates and old.dates) or (new.path, new.name) != (old.path, old.name):
        return False
    return new.dates[0] <= old.dates[0] and new.dates[1] >= old.dates[1]
