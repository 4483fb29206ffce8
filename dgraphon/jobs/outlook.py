"""What a user is told, before the work, of how long it will take."""

import dataclasses

from dgraphon.execution.progress import Progress, roughly
from dgraphon.kernels.gram import measure_rate
from dgraphon.planning.planner import LONG_SECONDS, Plan, make_plan

# From here on it is worth a moment to time this machine, which may be slower than the planner's.
_MEASURED_SECONDS = 2.0
# A sample is offered if it cuts the time to this share.
_WORTHWHILE = 0.75


def announce(plan: Plan, null: bool, progress: Progress) -> None:
    if not plan.tiling.sparse and plan.exact_seconds > _MEASURED_SECONDS:
        plan = dataclasses.replace(plan, gram_rate=measure_rate())
    planned = {stage.name: plan.stage_seconds(stage) for stage in plan.stages}
    if null:
        planned["null"] = plan.exact_seconds
    notice, seconds = None, sum(planned.values())
    if seconds > LONG_SECONDS:
        notice = f"This job is planned to take {roughly(seconds)}."
        if "structure" in planned:
            notice += f" A first answer comes in {roughly(planned['structure'])}."
        if sample := plan.fitting_sample():
            exact = make_plan(
                plan.work.sampled(sample), plan.machines, None, plan.gram_rate
            ).exact_seconds
            shorter = planned.get("structure", 0.0) + exact * (1 + null)
            if shorter < _WORTHWHILE * seconds:
                notice += f" With --sample {sample} the whole would take {roughly(shorter)}."
    progress.expect(planned, notice)
