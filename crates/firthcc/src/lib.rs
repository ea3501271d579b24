//! The firthcc C compiler and the firth tool.
