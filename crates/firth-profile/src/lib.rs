//! Firth's coverage and profiles: counter placement, flow solving and gcov's files.
