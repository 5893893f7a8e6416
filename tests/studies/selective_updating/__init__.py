"""The parts of the selective-updating study; docs/selective-updating.md describes it."""
