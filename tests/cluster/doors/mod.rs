//! A rule holds for every way to make the write.
