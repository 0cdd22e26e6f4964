"""The explorer's calendar: pure functions that lay runs out as lines of text, at each zoom level."""
