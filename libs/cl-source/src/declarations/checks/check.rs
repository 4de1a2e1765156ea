/// OpenCL C that compiles only if the device agrees with the parser.
#[derive(Debug, Default)]
pub struct Check<'a> {
    /// The name of the kernel that the check is about. `None` for a constant or an enum.
    pub kernel: Option<&'a str>,
    /// One or more lines, to be put after the source.
    pub code: String,
    /// What is wrong if the code does not compile. `None` for the kernel's prototype.
    pub failure: Option<String>,
    /// For the check that a struct has no field in its padding, how to learn that field's name.
    pub inquiry: Option<Inquiry<'a>>,
}

/// Code whose errors name the fields that a struct has on the device, each as `field 'name'`.
#[derive(Debug)]
pub struct Inquiry<'a> {
    /// The lines, to be put after the source.
    pub code: String,
    /// The fields that the parser knows too.
    pub known: Vec<&'a str>,
}

/// A declaration with the new name `cl_kernels_{id}` that compiles only if `condition` holds.
pub fn assertion(id: &str, condition: &str) -> String {
    // OpenCL C has no `_Static_assert`, but every compiler refuses an array of -1 items.
    format!("typedef char cl_kernels_{id}[{condition} ? 1 : -1];")
}
