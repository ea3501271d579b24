//! An optimizing compiler library.
