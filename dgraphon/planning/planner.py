"""Choosing a tiling that fits the machines, and refusing a job that none would."""

from dataclasses import dataclass

from dgraphon.common import format_bytes
from dgraphon.errors import ResourceError
from dgraphon.planning.dense_costs import GRAM_RATE, dense_costs
from dgraphon.planning.dense_tiling import dense_tiling
from dgraphon.planning.sparse_costs import sparse_costs, sparse_tiling
from dgraphon.planning.structure import WIDE, panel_width, structure_cost
from dgraphon.planning.tiling import Tiling
from dgraphon.planning.workload import PROCESS_BYTES, USABLE_SHARE, Machines, StageCost, Workload

# Markers and near lists pack a node into 24 bits, and markers and peaks a count.
MAX_ROWS = 16_000_000
LONG_SECONDS = 600
_LEAST_SAMPLE = 1000
# The block of G from which the dimension is read, with its temporaries.
_PROFILE_BYTES = 80 << 20
# The sparse path's time is the less certain, so it must promise to save this much.
_SPARSE_SECONDS = 0.1
# Few disks have more room than this, so each byte beyond it weighs on the choice of a path.
_USUAL_SCRATCH, _SECONDS_PER_BYTE = 32e9, 20e-9


@dataclass(frozen=True)
class Plan:
    work: Workload
    machines: Machines
    tiling: Tiling
    gram_rate: float = GRAM_RATE

    @property
    def stages(self) -> list[StageCost]:
        whole, threads = self.work.whole, self.machines.threads
        structure = [structure_cost(self.work.stored_nodes, *whole, threads)] if whole else []
        return structure + self.exact_stages

    @property
    def exact_stages(self) -> list[StageCost]:
        """The paper's stages: those that depend on the tiling, and that a sample shortens."""
        if self.tiling.sparse:
            return sparse_costs(self.work, self.tiling)
        return dense_costs(self.work, self.tiling, self.gram_rate)

    def stage_memory(self, stage: StageCost) -> int:
        """Peak bytes of one worker process."""
        driver = self.machines.embedded * (PROCESS_BYTES // 4 + 600 * self.tiling.rows)
        probes = min(_PROFILE_BYTES, 10 * self.tiling.rows**2) * (stage.name == "cover")
        return PROCESS_BYTES + driver + max(probes, self._at_once(stage) * stage.task_bytes)

    def _at_once(self, stage: StageCost) -> int:
        """Tasks in one process. No step of the sparse path has more tasks than parts."""
        if stage.name == "structure":
            return 1
        threads = self.machines.threads
        return min(threads, self.tiling.parts) if self.tiling.sparse else threads

    def task_memory(self, stages: list[StageCost]) -> int:
        """The most that the tasks of these stages hold in one process."""
        return max(self._at_once(stage) * stage.task_bytes for stage in stages)

    def stage_seconds(self, stage: StageCost) -> float:
        width = self.tiling.parts
        if stage.name == "structure":
            width = WIDE // panel_width(self.work.stored_nodes)
        elif stage.name == "gram" and not self.tiling.sparse:
            width = self.tiling.gram_tasks
        return stage.serial_seconds + stage.core_seconds / min(self.machines.cores, width)

    @property
    def peak_memory(self) -> int:
        return max(map(self.stage_memory, self.stages))

    @property
    def scratch_bytes(self) -> int:
        return max(stage.scratch_bytes for stage in self.stages)

    @property
    def seconds(self) -> float:
        return sum(map(self.stage_seconds, self.stages))

    @property
    def fits(self) -> bool:
        return self.task_memory(self.stages) <= self.machines.usable_bytes

    @property
    def suggested_sample(self) -> int | None:
        """If the exact stages take over ten minutes, a sample on which they take half that."""
        if self.exact_seconds <= LONG_SECONDS:
            return None
        return self.fitting_sample()

    def fitting_sample(self, free: int | None = None) -> int | None:
        """A round sample that fits the memory and `free` bytes of scratch; a quick one, if any."""

        def of_sample(rows: int) -> Plan:
            return _best_plan(self.work.sampled(rows), self.machines, None, self.gram_rate)

        if self.work.rows <= _LEAST_SAMPLE:
            return None
        rows, found = min(self.work.rows - 1, MAX_ROWS), None
        # Any sample has the whole graph to read, which no smaller one would spare.
        quick = max(LONG_SECONDS / 2, 1.5 * of_sample(_LEAST_SAMPLE).exact_seconds)
        while rows >= _LEAST_SAMPLE:
            rows = int(str(rows)[:2].ljust(len(str(rows)), "0"))
            plan = of_sample(rows)
            if plan.fits and (free is None or plan.scratch_bytes <= free):
                found = rows
                if plan.exact_seconds <= quick:
                    break
            rows = int(0.85 * rows)
        return found

    def advice(self, free: int | None = None) -> str:
        sample = self.fitting_sample(free)
        return f" With --sample {sample} it would fit." if sample else ""

    @property
    def exact_seconds(self) -> float:
        return sum(map(self.stage_seconds, self.exact_stages))

    def check_disk(self, free: int | None, where: object) -> None:
        if free is not None and self.scratch_bytes > free:
            raise ResourceError(
                f"The job needs {format_bytes(self.scratch_bytes)} of scratch, and {where} has "
                f"{format_bytes(free)} free. Point --scratch at a larger disk." + self.advice(free)
            )


def make_plan(
    work: Workload, machines: Machines, chunk_size: int | None = None, gram_rate: float = GRAM_RATE
) -> Plan:
    """The faster of the dense and the sparse path, among those that fit."""
    if work.max_degree > MAX_ROWS:
        raise ResourceError(
            f"An analysis takes degrees up to {MAX_ROWS:,}, and this one has {work.max_degree:,}. "
            "Use --sample to leave such a node out."
        )
    plan = _best_plan(work, machines, chunk_size, gram_rate)
    if work.rows > MAX_ROWS:
        raise ResourceError(
            f"An analysis takes up to {MAX_ROWS:,} nodes with edges, and this one has "
            f"{work.rows:,}." + (plan.advice() or " Use --sample.")
        )
    if plan.fits:
        return plan
    needed = (PROCESS_BYTES + plan.task_memory(plan.stages)) / USABLE_SHARE
    raise ResourceError(
        f"The job needs about {format_bytes(needed)} for each process of {machines.threads} "
        f"thread(s), and has {format_bytes(machines.memory)}. Raise --memory-limit, "
        f"{'lower --chunk-size, ' if chunk_size else ''}or use fewer threads per worker."
        + plan.advice()
    )


def _best_plan(
    work: Workload, machines: Machines, chunk_size: int | None, gram_rate: float
) -> Plan:
    plans = [plan_path(work, machines, chunk_size, gram_rate, sparse=s) for s in (False, True)]
    return _least(plans)


def _least(plans: list[Plan]) -> Plan:
    """The cheapest whose exact stages fit; or else the one that comes closest."""

    def rank(plan: Plan) -> tuple[int, float]:
        return max(plan.task_memory(plan.exact_stages), plan.machines.usable_bytes), _burden(plan)

    return min(plans, key=rank)


def _burden(plan: Plan) -> float:
    beyond = max(0, plan.scratch_bytes - _USUAL_SCRATCH * plan.machines.workers)
    doubt = _SPARSE_SECONDS * plan.tiling.sparse
    return plan.seconds + doubt + _SECONDS_PER_BYTE * beyond / plan.machines.cores


def plan_path(
    work: Workload,
    machines: Machines,
    chunk_size: int | None = None,
    gram_rate: float = GRAM_RATE,
    *,
    sparse: bool,
) -> Plan:
    """The best plan for one of the two paths. It may not fit."""
    if sparse:
        threads = (machines.threads >> k for k in range(machines.threads.bit_length()))
        tilings = (sparse_tiling(work, machines, chunk_size, busy) for busy in threads)
        return _least([Plan(work, machines, tiling, gram_rate) for tiling in tilings])
    for step in range(12):
        memory = max(1, int(machines.task_bytes * 0.75**step))
        tiling = dense_tiling(work, machines.cores, memory, chunk_size)
        plan = Plan(work, machines, tiling, gram_rate)
        if plan.task_memory(plan.exact_stages) <= machines.usable_bytes:
            break
    return plan
