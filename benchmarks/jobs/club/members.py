"""The Django application whose models `project.py` defines."""
