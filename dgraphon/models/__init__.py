"""Graphons with a known answer, and samplers that write them to a graph store."""

from dgraphon.models.catalog import MODELS, make_model
from dgraphon.models.model import Model
from dgraphon.models.null import write_null
from dgraphon.models.sampler import write_sample

__all__ = ["MODELS", "Model", "make_model", "write_null", "write_sample"]
