"""What will finish when: a simulation of a project's runs, with their durations and the links between them."""
