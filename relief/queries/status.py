"""The state of the home in brief, for people and for schedulers."""

from datetime import date

from pydantic import BaseModel

from relief.domain.constants import METADATA
from relief.store import live, pointer, signoffs


class Approval(BaseModel):
    decision: str | None = None
    """The most cautious of the validators' standing decisions on the live run's metadata model."""
    gates: str | None = None
    """What its gates conclude."""


class Status(BaseModel):
    run: str | None = None
    data_end: date | None = None
    complaints: int | None = None
    generated: bool = False
    held: list[str]
    hold_reasons: dict[str, str]
    approval: Approval = Approval()
    warnings: list[str]

    def lines(self) -> list[str]:
        lines = ["No run is live."]
        if self.run:
            kind = "generated complaints" if self.generated else "complaints"
            decision = signoffs.DECISIONS.get(self.approval.decision or "", "none has signed")
            lines = [
                f"Run {self.run} is live, with {self.complaints:,} {kind} through {self.data_end}.",
                f"Its gates: {self.approval.gates}. Validators: {decision.lower()}.",
            ]
        return lines + [f"Run {run} is held. {why}" for run, why in self.hold_reasons.items()] + self.warnings


def status() -> Status:
    held, fault = live.held_runs(), pointer.fault()
    found = Status(held=list(held), hold_reasons=held, warnings=[fault] if fault else [])
    if live.live_id():
        run = live.live_run()
        manifest, standing = run.manifest, set(signoffs.standing(signoffs.of_run(run), METADATA)["decision"])
        found.run, found.data_end, found.complaints = run.id, manifest.data_end, manifest.complaints
        found.generated = manifest.generated
        found.warnings += manifest.date_warnings()
        found.approval = Approval(
            decision=next((decision for decision in reversed(signoffs.DECISIONS) if decision in standing), None),
            gates=manifest.models[METADATA].conclusion,
        )
    return found
