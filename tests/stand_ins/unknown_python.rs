//! Preloaded, this makes a Python with the GIL look like one without. Its structs are then not where the
//! layer expects them, or its version is one that the layer does not know.

#[unsafe(no_mangle)]
extern "C" fn _Py_DecRefShared() {}
