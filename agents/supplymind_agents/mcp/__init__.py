"""A seat for any agent, served by the Model Context Protocol."""
