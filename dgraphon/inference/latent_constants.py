from dataclasses import dataclass
@dataclass(frozen=True)
class LatentConstants:
    noise_margin: float = 0.03
    small_graph_margin: float = 1.0
LATENT = LatentConstants()
