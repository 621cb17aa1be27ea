"""What the orchestrator sees, as text and as a picture."""
