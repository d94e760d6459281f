//! A program that was written against the released `candor-shared` must keep compiling and working.

include!(concat!(env!("OUT_DIR"), "/main.rs"));
