//! OpenCL C as text.
