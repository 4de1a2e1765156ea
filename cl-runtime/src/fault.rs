//! What drivers get wrong: each fault, how it is recognised, and the remedy.
//!
//! The code that applies a remedy names its fault. Tests check that code and `docs/drivers.md` against
//! this table.
//!
//! A *gate* is one of our user events, and a command that waits behind an unset gate is *held*. A
//! *latch* is a hidden user event that the runtime adds to a held command's wait list.

use self::Driver::*;
use self::Recognised::*;

/// A driver with faults of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Driver {
    Pocl,
    OldPocl,
    OldPoclBasic,
    Pocl4To6,
    NewPocl,
    IntelCpu,
    Nvidia,
    Rusticl,
    Clover,
    Oclgrind,
    /// Any other driver, such as those of AMD's and Intel's GPUs.
    Unknown,
}

/// The names and the device type by which a driver is recognised.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity<'a> {
    pub platform_name: &'a str,
    pub platform_version: &'a str,
    pub device_name: &'a str,
    pub is_cpu: bool,
}

impl Identity<'_> {
    fn is(&self, driver: Driver) -> bool {
        let version_has = |part: &&str| self.platform_version.contains(part);
        let is_old_pocl = || ["PoCL 1.", "PoCL 3.", "pocl 1."].iter().any(version_has);
        match driver {
            Pocl => self.platform_name == "Portable Computing Language",
            OldPocl => is_old_pocl(),
            Pocl4To6 => ["PoCL 4.", "PoCL 5.", "PoCL 6."].iter().any(version_has),
            OldPoclBasic => is_old_pocl() && self.device_name.starts_with("basic"),
            NewPocl => self.is(Pocl) && !is_old_pocl(),
            IntelCpu => self.platform_name == "Intel(R) OpenCL" && self.is_cpu,
            Nvidia => self.platform_name == "NVIDIA CUDA",
            Rusticl => self.platform_name == "rusticl",
            Clover => self.platform_name == "Clover",
            Oclgrind => version_has(&"Oclgrind"),
            Unknown => ![Pocl, IntelCpu, Nvidia, Rusticl, Clover, Oclgrind]
                .into_iter()
                .any(|it| self.is(it)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum Recognised {
    /// The remedy harms no driver, so every driver gets it.
    Assumed,
    /// The fault shows in what the driver answers.
    ByReply,
    /// Only the listed drivers get the remedy: testing for the fault would hang or crash, and the
    /// remedy has a cost.
    On(&'static [Driver]),
    /// Every driver gets the remedy except those listed, which were seen not to have the fault.
    OnAllBut(&'static [Driver]),
}

macro_rules! faults {
    ($($name:ident: $recognised:expr, $fault:literal => $remedy:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Fault {
            $(#[doc = concat!($fault, ". ", $remedy, ".")] $name,)*
        }

        const RECOGNITION: &[(Fault, Recognised)] = &[$((Fault::$name, $recognised),)*];

        #[cfg(test)]
        const WORDS: &[[&str; 2]] = &[$([$fault, $remedy],)*];
    };
}

faults! {
    // Queries.
    StringIsUnclean: ByReply,
        "Pads a string, omits its NUL, leaves garbage after the NUL, or sends bytes that are not UTF-8"
        => "The value is the text before the NUL, trimmed, with U+FFFD for invalid bytes";
    LogHasNuls: ByReply,
        "Puts NULs inside a build log"
        => "The text after them is kept too";
    WrongWidth: ByReply,
        "Answers a query with 4 bytes where 8 are specified, or 8 for 4 (PoCL, NVIDIA)"
        => "The value is accepted if it fits the specified type";
    PartialElement: ByReply,
        "Ends an array with part of an element"
        => "The partial element is dropped if it is zero, and is otherwise an error";
    SizeIsUntold: ByReply,
        "Fails the call that asks for a value's size, or reports a size of 0"
        => "The value is read without knowing its size, up to 256 KiB";
    EmptyArrayIsRefused: ByReply,
        "Reports an array's size as 0, and then refuses to return the array (NVIDIA)"
        => "The value is an empty array";
    ValueIsCut: ByReply,
        "Truncates a value to the caller's buffer and reports success"
        => "The whole value is read with a larger buffer";
    UnknownQueryCrashes: Assumed,
        "Crashes on a query that it does not know"
        => "`properties()` asks only the queries that the driver advertises";
    RevisionIsUntold: ByReply,
        "Lacks the queries of an extension's later revisions, and reports no revision or always the same one (AMD, Arm, NVIDIA)"
        => "If the driver refuses such a query, it counts as unsupported";
    NoDefaultQueueIsRefused: ByReply,
        "Refuses `CL_QUEUE_DEVICE_DEFAULT` while the device has no default queue (Intel CPU)"
        => "The query counts as unsupported";
    SharingQueryCrashes: Assumed,
        "Crashes when asked for the Direct3D or VA-API surface of ordinary memory (Intel's GPUs)"
        => "The queries of such surfaces are not declared";
    SubGroupsFollowPlatform: Assumed,
        "Answers the sub-group queries of OpenCL 2.1 on a 2.0 device, if its platform is 2.1 (AMD)"
        => "The queries are asked if the device has `cl_khr_subgroups`, and the device or its platform is 2.1";
    QueryInputIsUnchecked: Assumed,
        "Does not check that a sub-group query was given its input value"
        => "A query without its input is refused";

    // Devices, programs and kernels.
    AllTypesAreRejected: ByReply,
        "Rejects `CL_DEVICE_TYPE_ALL` in `clGetDeviceIDs`"
        => "Each type of device is asked for separately";
    DiscoveryRaces: Assumed,
        "Reports no device to a second thread while the first is starting the driver"
        => "One thread lists devices at a time";
    PlatformIsNoHandle: Assumed,
        "Answers `CL_DEVICE_PLATFORM` with a value that is not a valid handle"
        => "The platform of another binding's device is found in the loader's lists of devices";
    HandleHasNoTable: Assumed,
        "Gives handles that do not begin with a dispatch table (Apple)"
        => "A handle's dispatch table is read only if its platform has `cl_khr_icd`";
    NewerCallCrashes: Assumed,
        "Hangs or crashes on a function from a later OpenCL version than the device's (Oclgrind, rusticl)"
        => "The device's version and capability are checked before the call";
    LoaderIsOlder: ByReply,
        "Sits behind a loader that lacks its newer functions (wine's has those of 1.2)"
        => "An older function is called, or else the result is `Error::Unsupported`, which names the loader";
    SourceLengthIsIgnored: Assumed,
        "Reads a source up to its NUL, whatever length it is given"
        => "A NUL is appended to the source";
    IncludeFolderIsSplit: Assumed,
        "Finds no header in an include folder whose path has a space or is in quotes (PoCL 3.1), or contains a quote"
        => "The driver is given a link with a plain path, and the real path is put back into the build log";
    BrokenIncludeCrashes: Assumed,
        "Crashes on an `-I` without a folder (PoCL), or whose folder has an unquoted space (Mesa, Oclgrind)"
        => "The options are refused";
    MissingValueCrashes: Assumed,
        "Crashes if the last build option lacks its value, as a final `-D` does (PoCL)"
        => "The options are refused";
    OptionsOutgrowBuffer: On(&[Pocl]),
        "Overruns a buffer when `-g`, `-cl-denorms-are-zero` or an option for linking a library is repeated"
        => "Spaces before the options enlarge the buffer, and a library is given each option once";
    StrayWordCrashes: On(&[Rusticl, Clover, Oclgrind]),
        "Crashes on a word in the build options that is not an option, such as the second half of `-DA='1 2'`"
        => "A word that the driver would split is put in double quotes. Any other stray word is refused";
    QuoteEndsWord: On(&[Rusticl]),
        "Ends a word of the build options at each double quote, so that a quoted value becomes a stray word"
        => "The quotes are put around the whole word";
    ApostropheIsQuote: On(&[Clover]),
        "Splits the build options as a shell does, and loses the source if they end in a backslash"
        => "Stray words are looked for by the shell's rules, and an unfinished word is refused";
    CompilerCrashes: On(&[Rusticl, Clover, Oclgrind]),
        "Crashes in a build or in `clCreateKernel`, on recursion, inline assembly, some of clang's options, or a read of an image (Clover)"
        => "On a CPU, a child process first builds the program and makes its kernels. If the child crashes, the build fails";
    CheckerNeedsOwnContext: On(&[Oclgrind]),
        "Crashes in a build on a thread that has made no context, if `--uninitialized` is on"
        => "The child that tries a build makes a context first";
    BinaryQueryCrashes: On(&[Pocl]),
        "Compiles every kernel to machine code when asked for a binary or its size, and crashes on some kernels that did build"
        => "On a CPU, a child process asks first. If the child crashes, the program has no binary and is not cached";
    NamelessHeaderCrashes: Assumed,
        "Crashes on a header whose name is empty or ends in `/` (rusticl, Oclgrind)"
        => "The header is refused";
    HeadersAreFiles: On(&[Pocl]),
        "Writes each header to disk under its name: a long name crashes it, an absolute one is not found, and one with `..` leaves a file behind for later builds"
        => "A long or absolute name is refused. For `..` the source is compiled in a deeper folder";
    KernelNameIsFileName: On(&[OldPocl]),
        "Aborts at the first launch of a kernel whose name is too long for a file name"
        => "`Program::kernel` refuses a name of over 252 bytes";
    KernelNameIsCut: On(&[Pocl4To6]),
        "Truncates a long kernel name at the first launch, and aborts when it finds no such symbol"
        => "`Program::kernel` refuses a name of over 1,000 bytes";
    CutBinaryCrashes: Assumed,
        "Crashes on a binary that was cut off (PoCL)" => "Loading a binary is `unsafe`. The cache verifies its entries, in a private folder";
    BinarySharesFolder: ByReply,
        "With its own cache off, unpacks every load of one binary into the same folder, and removes the folder while other loads still use it (PoCL)"
        => "Each load of a saved program gets a folder of its own";
    DriverCacheMissesHeaders: Assumed,
        "May take a build from its own cache though a header has changed (seen on none so far)"
        => "`build_cached` defines a macro that changes with the headers";
    SettingIsReadOnce: Assumed,
        "Reads some of its environment variables once, and others at each build (PoCL, Intel CPU)"
        => "The cache is not used once the process has changed one of those variables";
    ArgumentInfoBreaksBuild: ByReply,
        "Fails to build a kernel that has no arguments if `-cl-kernel-arg-info` is given (NVIDIA)"
        => "`Program::build` tries again without that option";
    ArgumentInfoNeedsOption: On(&[Pocl]),
        "Describes no arguments of a binary or a linked program unless `-cl-kernel-arg-info` is given again"
        => "The option is given again, but only to this driver, since Intel's linker refuses it";
    BinaryForgetsArguments: Assumed,
        "Describes no arguments of a program from a binary (Intel CPU)"
        => "Signatures are remembered for the binaries that `binaries()` returned, and are part of a saved program";
    LibraryForgetsArguments: ByReply,
        "Describes no arguments of a program that was linked with a library (Intel CPU)"
        => "The library's objects are linked once more directly, to get their signatures";
    LongNamesOverrunList: On(&[Nvidia]),
        "Overruns a buffer when it lists or counts a program's kernels, if their names are long"
        => "If a kernel's name has over 120 bytes, the names are read from the PTX";
    BuildWaitsForKernels: On(&[Nvidia]),
        "Waits in a build or a link until the running kernels have ended"
        => "While a queue may be busy, the probe that resolves typedefs is compiled but not linked, and its answers are read from the compiled object if they show there";
    QualifierInImageType: ByReply,
        "Puts the access qualifier into an image's type name"
        => "The qualifier is ignored";
    TypedefHidesSampler: On(&[Pocl, Oclgrind]),
        "Crashes or samples wrongly if a sampler parameter's type is a typedef"
        => "The launch is refused, and the error says to write `sampler_t`";
    TypedefHidesImage: On(&[Pocl]),
        "Gives a kernel no image if the parameter's type is a typedef"
        => "The launch is refused, and the error says to write the image's own type";
    PointerIsOpaque: ByReply,
        "Reports a pointer's type as `__opaque_ptr`, and may give it an access qualifier (Intel's GPUs)"
        => "The parameter accepts a buffer of any type";
    BuiltInNameIsPrefixed: ByReply,
        "Puts `_cl_` before the name of a kernel or an argument that is also the name of a built-in function, such as `step` (PoCL)"
        => "Typed kernels accept both names";
    LineDirectiveIsIgnored: ByReply,
        "Ignores `#line` in a build's log (Oclgrind)"
        => "Typed kernels put the real files and lines back into the log";
    QuoteIgnoresLineDirective: On(&[Oclgrind]),
        "Obeys `#line` for the number of a line that faults, but quotes the source's line of that number"
        => "Typed kernels start their source with a copy of their files in comments, which has each line at its number";
    DeviceLimitIsLow: ByReply,
        "Reports a limit of 256 work-items for the device, and runs kernels that ask for more (AMD)"
        => "The larger of the device's and the kernel's limit counts";
    WorkGroupLimitIsLow: ByReply,
        "Reports a kernel's work-group limit as lower than it is (NVIDIA)"
        => "The launch is tried anyway, and the error names the limit only if the driver refuses";
    LocalIsAllocatedAtOnce: Assumed,
        "Allocates local memory as soon as the argument is set (Oclgrind)"
        => "The size is checked against the device's limit before the argument is set";

    // Commands and waits.
    OverlapIsMissed: Assumed,
        "Misses the overlap of a copy between two sub-buffers, or between rects of two shapes, and corrupts the data (PoCL 7.1, Intel CPU)"
        => "The copy is refused";
    OverlapIsImagined: ByReply,
        "Refuses a copy between rects that only interleave (Clover)"
        => "The copy goes through a scratch buffer";
    SubBufferCopyIsBroken: On(&[OldPocl, Pocl4To6, Nvidia, Rusticl]),
        "Crashes, or misplaces the bytes, in a copy between a sub-buffer and a rect, an image or another part of the same buffer"
        => "The copy is made on the parent buffer";
    BufferImageIsBroken: On(&[Pocl, Rusticl]),
        "Crashes on a fill or a copy of an image made from a buffer, or counts that image's pixels as bytes in any transfer"
        => "Every command but a launch is made on the buffer";
    SubBufferHasNoImage: On(&[Pocl, Rusticl]),
        "Refuses to make an image from a sub-buffer, or fails every command on that image"
        => "The image is made from the parent if the sub-buffer is at its start, or else the result is `Error::Unsupported`";
    OffsetCountsPixels: On(&[Clover]),
        "Reads the buffer's offset as pixels, not bytes, in a copy between a buffer and an image"
        => "The copy goes through a scratch buffer";
    LayersAreMisplaced: On(&[Rusticl]),
        "Misplaces the layers in a copy of a 1D image array"
        => "Each layer is copied separately";
    FirstLayerIsIgnored: Assumed,
        "Maps a region of a 1D image array from layer 0, whatever the region's origin (rusticl)"
        => "The layers before the region are mapped too";
    LayersNeedImageCopies: On(&[Nvidia]),
        "Refuses to copy a 1D image array, except one layer at a time and to or from another image"
        => "Each layer is copied separately, through a scratch image";
    VolumeFillBlocks: On(&[Nvidia, Unknown]),
        "Waits inside the fill of a 3D image, and so hangs behind a gate"
        => "A scratch plane is filled, and copied into each slice";
    SubDeviceIsNotKept: On(&[Pocl, Unknown]),
        "Frees a sub-device while a queue or an event still uses it"
        => "A sub-device outlives its context, and the events and queues that are kept beyond that, by 250 ms";
    SubDeviceImagesCrash: On(&[Pocl]),
        "Crashes on any command on an image, other than a launch, in a sub-device's queue"
        => "The command runs on the whole device, between two markers, and `zeroed` copies zeros from the host";
    LoneBufferImageCrashes: On(&[OldPocl, Pocl4To6]),
        "Crashes in a launch whose only memory argument is an image made from a buffer"
        => "The launch is refused";
    SubBufferRereadsHost: On(&[Clover]),
        "Rereads the host memory that a buffer was copied from, long after it was freed, to make a sub-buffer"
        => "The host memory is copied into a temporary buffer, and that buffer into the real one";
    AlignmentIsOfHost: ByReply,
        "Refuses to fill a sub-buffer over host memory that lacks the device's alignment (Intel CPU)"
        => "The fill is made on the parent buffer";
    BarrierOrdersNothing: On(&[Oclgrind]),
        "Lets a marker or a barrier of an out-of-order queue end before the earlier commands"
        => "The queue is created as an in-order queue, which OpenCL allows";
    OlderSubBufferCrashes: On(&[Nvidia, Unknown]),
        "Crashes if a sub-buffer is freed before a later one that overlaps it"
        => "Sub-buffers of one range are one object of the driver, which is released once its commands have ended and no later one overlaps it";
    UnusedParentLosesWrites: On(&[Nvidia]),
        "Loses what was written through a released sub-buffer, or crashes, if an overlapping one is used and the parent has had no command"
        => "Unless a write or a fill on the context's only device comes first, the sub-buffers are released only with their parent";
    SubBufferRacesSubmission: On(&[Nvidia]),
        "Crashes if a sub-buffer is made or freed while another thread, or the driver's own, submits a command on the same bytes"
        => "Enqueues and gates pause meanwhile, and the free commands on those bytes are submitted first";
    SubBuffersRace: On(&[NewPocl]),
        "Crashes if a sub-buffer is freed while a command on its parent is enqueued"
        => "Threads enqueue one at a time, and a sub-buffer is released between two enqueues, once no command uses it";
    EmptyCommandEndsEarly: On(&[Nvidia, Unknown]),
        "Reports a map or unmap that copies nothing as complete, while the commands before it still run"
        => "The caller gets the event of a marker enqueued after the command";
    SvmAllocationRaces: On(&[Nvidia, Unknown]),
        "Fails to allocate shared virtual memory while another thread allocates or frees some, and may then fail for good"
        => "One thread allocates or frees at a time";
    FillsRace: On(&[Nvidia, Unknown]),
        "May crash, later and on a thread of its own, if two threads enqueue fills at once"
        => "One thread enqueues a fill at a time";
    RemapLosesData: On(&[Nvidia, Unknown]),
        "Loses the contents of a buffer, or crashes, if a map is enqueued before the unmap of another region of that buffer has ended"
        => "Such a map first waits on the host for the unmap, and is refused while a gate holds the unmap";
    SvmArgumentSticks: On(&[Nvidia, Unknown]),
        "Fails each launch with a buffer for a parameter that has once been given shared virtual memory"
        => "Such a launch uses a second kernel object";
    TailPaddingIsRefused: On(&[Rusticl, Unknown]),
        "Refuses a struct argument unless its size leaves out the padding at its end"
        => "If the struct's size has been checked, shorter sizes are tried";
    TransferBlocksAnyway: On(&[Nvidia]),
        "Is slower at a non-blocking transfer than at a blocking one, and blocks in a large one anyway"
        => "`wait()` makes a blocking call where it can, outside the context's lock";
    HiddenPartsAreNotKept: On(&[NewPocl]),
        "Frees hidden parts of a buffer that has sub-buffers together with it, while the thread that ends a command still uses them"
        => "Such a buffer is released 250 ms after its last command has ended";
    MapBlocks: Assumed,
        "Waits for earlier commands inside a non-blocking map or unmap (Intel's GPUs)"
        => "The call is made outside the context's lock";
    FirstUseBlocks: On(&[Nvidia]),
        "Waits for all running kernels inside the first command on memory that was created as a copy of host memory"
        => "`zeroed` and `from_slice` use a command at any size";
    OrdinaryMemoryIsSlow: On(&[Nvidia]),
        "Moves memory that is not pinned through one thread, at a fraction of the bus's speed"
        => "Transfers go through pinned memory, large ones on several threads, without a trial of both ways";
    FinishReturnsEarly: On(&[Nvidia, Rusticl, Unknown]),
        "Returns early from `clFinish` after a flush, or while other threads use the queue (NVIDIA)"
        => "A successful `clFinish` is not trusted, and `finish` waits for a marker on every driver";
    WaitFailsEarly: ByReply,
        "Fails a wait while the command still runs"
        => "The wait is repeated, also with other calls, until the command ends or the context refuses all work";
    CrashIsCalledComplete: ByReply,
        "Reports every command as complete after a kernel has crashed, and fails only the first wait (NVIDIA)"
        => "Unless the context still works, the first wait's error is kept and the context counts as lost";
    CallbackIsUnreliable: Assumed,
        "Skips the callback of a failed command, or passes it a status of success"
        => "A callback is only a hint to read the event's status";
    CallbackDeadlocks: On(&[Nvidia, Unknown]),
        "May deadlock if the last reference to an event is released on the thread that runs its callback"
        => "An event with a callback is kept for 250 ms after its end, or for as long as its context lives";
    StampsNeedWait: Assumed,
        "Has no timestamps until the event is waited on (Clover)"
        => "The event is waited on before its timestamps are read";
    StampsAreImpossible: ByReply,
        "Gives constant, zero or reversed timestamps"
        => "The result is an error instead of a duration";
    ClockDisagrees: ByReply,
        "Gives timestamps outside the command's life, or has a clock that jumps, wraps or does not count nanoseconds"
        => "A profile checks the timestamps against the host's clock, leaves out the wrong ones, and warns";
    QueuedIsLate: Assumed,
        "Takes the `QUEUED` timestamp milliseconds after the enqueue has returned, while threads share a queue (NVIDIA)"
        => "A late `QUEUED` alone never marks the clock as wrong";
    CompilingDelaysLaunches: ByReply,
        "Compiles a kernel at its first launch or for a query of binaries, and lets no other launch end meanwhile (PoCL on a CPU)"
        => "A profile counts that time as building, and estimates a delayed launch from the others of its variant";
    ExitCrashes: Assumed,
        "Crashes if the process exits while a command runs"
        => "The drop of a context's last object waits for its commands, and at exit the process waits up to 5 s for the commands of dropped objects";
    NotThreadSafe: On(&[Clover, Oclgrind]),
        "Corrupts its memory, or runs a command twice, when two threads call it at once"
        => "One lock is held around every call of the driver. A wait for a held command polls, outside that lock";
    TaskDestroysQueue: On(&[IntelCpu, Unknown]),
        "Deadlocks if an out-of-order queue is released just after its last kernel has ended"
        => "The queue is kept for at least 250 ms, and released when a later one is dropped";
    ArgumentIsNotKept: Assumed,
        "Frees a released sampler, or image made from a buffer, while a queued launch still needs it (PoCL)"
        => "The object is released only once the queues that used it have finished the commands enqueued before its drop";

    // Gates.
    WaitingDeadlocks: On(&[OldPoclBasic]),
        "Deadlocks on a command that cannot start at once"
        => "Threads enqueue one at a time, a wait list is waited for on the host, and a command that a gate would hold is refused";
    RunsInsideCalls: On(&[Oclgrind]),
        "Runs commands inside `clFlush` and inside waits, and hangs there if a gate holds one"
        => "A flush is put off until no command of the queue is held. Clean-ups run on the thread that drops an object or sets a gate";
    ReleaseBlocks: OnAllBut(&[Pocl, IntelCpu]),
        "Waits in a release for all running commands, and keeps other threads out meanwhile (NVIDIA)"
        => "While a queue may be busy, the release is left to the clean-up thread, which waits up to four times for the context to be idle";
    ArgumentsAreReadLate: On(&[Clover]),
        "Runs a held launch with its kernel's latest arguments"
        => "Each held launch gets a kernel of its own";
    HoldsOutOfOrderQueue: OnAllBut(&[Pocl, IntelCpu]),
        "Holds all later commands of an out-of-order queue behind a held one (NVIDIA, Intel's GPUs, Oclgrind)"
        => "The later commands are made to wait for the held one, and count as held";
    MarkerIgnoresWaitList: On(&[Pocl]),
        "Makes a marker wait for all earlier commands, whatever its wait list"
        => "The marker counts as held if any earlier command is";
    BarrierForgetsBarrier: Assumed,
        "Lets a barrier with a wait list overtake an earlier barrier (PoCL)"
        => "A held barrier is put on later commands' wait lists";

    // Gates that fail.
    FailureIsCalledComplete: Assumed,
        "Reports a command as complete when a failed gate kept it from running (Intel CPU)"
        => "The runtime knows what the gate held, and reports the failure";
    FailureSpreads: OnAllBut(&[IntelCpu, Rusticl, Oclgrind]),
        "After a command fails, fails the later commands of its queue too, and for a moment newly enqueued ones (PoCL, NVIDIA, Clover)"
        => "The queue refuses new commands while it has a held one, and the runtime waits until the driver has failed the rest";
    FailureStopsShort: On(&[Oclgrind, Unknown]),
        "Fails only a command that waits for a user event or another queue's event, and runs the later ones on stale data (AMD)"
        => "Each held command also waits for a latch, which fails when its gate does";
    FailureLingers: On(&[Nvidia, Unknown]),
        "Now and then fails a new command, though the queue's failed ones have ended"
        => "The marker or barrier that repairs the queue is watched for up to 20 ms, and enqueued again if it fails";
    FailureSkipsEarlier: On(&[Oclgrind]),
        "Runs the commands after a failed one without first running those before it"
        => "A held command's wait list starts with a marker, which runs the earlier commands";
    FailureLosesOrder: Assumed,
        "Lets commands overtake earlier ones once one has failed (PoCL)"
        => "A barrier restores the order";
    FailureRaces: On(&[Pocl, Unknown]),
        "Runs and frees a command at once, if a gate fails it just as its last other event ends"
        => "The command also waits for a latch, which is set only after its gates";
    FailureBreaksQueue: On(&[IntelCpu]),
        "Crashes or hangs once a command of an out-of-order queue has failed"
        => "Each held command goes to a hidden in-order queue of its own. Once no gate holds it, a marker in the real queue waits for it";
    FailureIsMiscounted: On(&[IntelCpu]),
        "Frees a command twice if two events in its wait list fail, and runs it if the failed event is from the same queue"
        => "Only a latch can fail a held command, which waits for other queues' held commands through markers";
    FailedEventIsIgnored: Assumed,
        "Never ends a command that is enqueued to wait for an event that has already failed (PoCL 3.1), or runs that command"
        => "The command is refused";
    FailedEventIsTouched: On(&[Pocl, Unknown]),
        "Uses a failed command's event without holding a reference, until everything that the command waited for has ended"
        => "Each held command gets a hidden event, which is kept until 250 ms after all of those have ended";
    FailureRecurses: On(&[Pocl, Clover, Unknown]),
        "Overflows the stack when a gate that holds thousands of commands fails"
        => "The gate is set on a thread with a large enough stack";
    FailedUnmapLosesWrites: Assumed,
        "Loses the host's writes if a gate fails an unmap (NVIDIA)"
        => "The unmap of a dropped guard goes to a queue of its own, so that it does not wait behind held commands";
    MappingNeedsQueue: On(&[Clover, Unknown]),
        "Uses a map's queue without holding a reference when it frees memory whose unmap has failed"
        => "Memory whose unmap was held keeps the map's queue alive";
    FailedMapIsWrittenBack: Assumed,
        "Overwrites the memory when a map that failed is unmapped (NVIDIA)"
        => "The unmap is made to fail too, which frees the mapping without writing";
}

/// The set of faults that a device is taken to have, from its [`Identity`]. One bit for each fault.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Faults(u128);

const _: () = assert!(RECOGNITION.len() <= u128::BITS as usize);

impl Faults {
    pub fn of(identity: Identity<'_>) -> Self {
        let is_among = |drivers: &[Driver]| drivers.iter().any(|driver| identity.is(*driver));
        let known = RECOGNITION.iter().filter(|(_, recognised)| match recognised {
            Assumed | ByReply => false,
            On(drivers) => is_among(drivers),
            OnAllBut(drivers) => !is_among(drivers),
        });
        Self(known.fold(0, |bits, (fault, _)| bits | 1 << *fault as u32))
    }

    pub fn has(self, fault: Fault) -> bool {
        self.0 & 1 << fault as u32 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::fs;
    use std::path::Path;

    use super::*;

    fn shown(recognised: Recognised) -> String {
        let name = |driver: &Driver| match driver {
            Pocl => "PoCL",
            OldPocl => "PoCL up to 3.1",
            Pocl4To6 => "PoCL 4 to 6",
            OldPoclBasic => "PoCL 3.1's basic device",
            NewPocl => "PoCL after 3.1",
            IntelCpu => "Intel CPU",
            Nvidia => "NVIDIA",
            Rusticl => "rusticl",
            Clover => "Clover",
            Oclgrind => "Oclgrind",
            Unknown => "any unknown driver",
        };
        let names = |drivers: &[Driver]| Vec::from_iter(drivers.iter().map(name)).join(", ");
        match recognised {
            Assumed => "Assumed".into(),
            ByReply => "By its reply".into(),
            On(drivers) => names(drivers),
            OnAllBut(drivers) => format!("All but {}", names(drivers)),
        }
    }

    #[test]
    fn the_docs_have_this_table() {
        let row = |((name, recognised), [fault, remedy]): (&(Fault, Recognised), &[&str; 2])| {
            format!("| `{name:?}` | {fault} | {} | {remedy} |\n", shown(*recognised))
        };
        let table: String = RECOGNITION.iter().zip(WORDS).map(row).collect();
        let docs = fs::read_to_string("../docs/drivers.md").unwrap();
        assert!(docs.contains(&format!("--- |\n{table}\n")), "the table should be:\n{table}");
    }

    fn add_named_faults(path: &Path, names: &mut BTreeSet<String>) {
        if let Ok(folder) = fs::read_dir(path) {
            folder.for_each(|entry| add_named_faults(&entry.unwrap().path(), names));
        } else if !path.ends_with("fault.rs") {
            let text = fs::read_to_string(path).unwrap();
            let name = |rest: &str| rest.chars().take_while(char::is_ascii_alphabetic).collect();
            names.extend(text.split("Fault::").skip(1).map(name));
        }
    }

    #[test]
    fn the_code_names_these_faults_and_no_others() {
        let mut named = BTreeSet::new();
        for folder in ["src", "../libs/cl-profile/src"] {
            add_named_faults(Path::new(folder), &mut named);
        }
        let listed = RECOGNITION.iter().map(|(fault, _)| format!("{fault:?}")).collect();
        assert_eq!(Vec::from_iter(named.symmetric_difference(&listed)), [""; 0]);
    }

    /// A new fault that names its drivers must name `Unknown` too, or be excused in the docs.
    #[test]
    fn an_unknown_driver_gets_every_remedy_but_those_that_the_docs_excuse() {
        let (platform_name, platform_version) = ("Intel(R) OpenCL", "OpenCL 3.0");
        let gpu = Identity { platform_name, platform_version, device_name: "", is_cpu: false };
        let docs = fs::read_to_string("../docs/drivers.md").unwrap();
        let (_, section) = docs.split_once("## Unknown drivers").unwrap();
        let excuses = section.split("\n## ").next().unwrap();
        for (fault, _) in RECOGNITION.iter().filter(|(_, it)| matches!(it, On(_) | OnAllBut(_))) {
            let is_excused = excuses.contains(&format!("`{fault:?}`"));
            assert_ne!(Faults::of(gpu).has(*fault), is_excused, "{fault:?}");
        }
        assert!(!Faults::of(Identity { is_cpu: true, ..gpu }).has(Fault::FailureStopsShort));
    }
}
