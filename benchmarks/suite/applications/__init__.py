"""The applications: how each is installed, seeded, started and read. The seeded data is made up."""
