"""The same facts twice: as typed models, which are the JSON on the wire, and as arrays."""
