"""Two views of the same facts for every seat: typed (pydantic) and arrays."""
