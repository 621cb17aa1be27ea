"""Tasks, cases, policies, the episode driver and grades."""
