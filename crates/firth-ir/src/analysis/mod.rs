//! Facts about a function, each derived from the graph when asked for.
