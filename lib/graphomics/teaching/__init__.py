"""What a chapter shows besides figures: checked numbers, library source and exercise feedback."""

from graphomics.teaching.exercises import check
from graphomics.teaching.listing import source
from graphomics.teaching.results import claim, say, table

__all__ = ["check", "claim", "say", "source", "table"]
