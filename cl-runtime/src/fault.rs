//! What drivers get wrong: each fault, how it is recognised, and the remedy.
//!
//! The code that applies a remedy names its fault. Tests hold that code and `docs/drivers.md` to
//! this table.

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

/// What tells one driver from another.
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
    /// The remedy harms no driver, so all get it.
    Assumed,
    /// The fault shows in what the driver answers.
    ByReply,
    /// Trying would hang or crash, or the remedy has a price.
    On(&'static [Driver]),
    /// The listed drivers were measured not to have the fault.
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
        "Pads a string, omits its NUL, leaves garbage after that, or sends bytes that are not UTF-8"
        => "The text before the NUL, trimmed, with U+FFFD for such bytes";
    LogHasNuls: ByReply, "Puts NULs inside a build log" => "All of the log";
    WrongWidth: ByReply,
        "Answers with 4 bytes for 8, or 8 for 4 (PoCL, NVIDIA)" => "The value, if it fits";
    PartialElement: ByReply,
        "Ends an array with part of an element"
        => "The array if that part is zero, or else an error";
    SizeIsUntold: ByReply, "Fails the size call, or says 0" => "The value, up to 256 KiB";
    EmptyArrayIsRefused: ByReply,
        "Says 0 and then refuses the fetch (NVIDIA)" => "An empty array";
    ValueIsCut: ByReply,
        "Cuts the value to the buffer and reports success" => "The whole value";
    UnknownQueryCrashes: Assumed,
        "Crashes on a query that it does not know" => "A map asks only what is advertised";
    RevisionIsUntold: ByReply,
        "Lacks an extension's later queries, and tells no revision or always the same (AMD, Arm, NVIDIA)"
        => "Their refusal means unsupported";
    NoDefaultQueueIsRefused: ByReply,
        "Refuses `CL_QUEUE_DEVICE_DEFAULT` while the device has no default queue (Intel CPU)"
        => "That means unsupported";
    SharingQueryCrashes: Assumed,
        "Crashes when asked for the Direct3D or VA-API surface of ordinary memory (Intel's GPUs)"
        => "The queries of such surfaces are not declared";
    SubGroupsFollowPlatform: Assumed,
        "Answers the sub-group queries of OpenCL 2.1 on a 2.0 device, if its platform is 2.1 (AMD)"
        => "They are asked if the device has `cl_khr_subgroups` and either has that version";
    QueryInputIsUnchecked: Assumed,
        "Does not check that a sub-group query has its input" => "The query is refused";

    // Devices, programs and kernels.
    AllTypesAreRejected: ByReply, "Rejects `CL_DEVICE_TYPE_ALL`" => "Asks type by type";
    DiscoveryRaces: Assumed,
        "Finds no device for a second thread while it starts" => "One thread asks at a time";
    PlatformIsNoHandle: Assumed,
        "Gives a `CL_DEVICE_PLATFORM` that is no handle"
        => "An adopted device's platform comes from the loader's lists";
    HandleHasNoTable: Assumed,
        "Gives handles that begin with no dispatch table (Apple)"
        => "A handle is looked into only if its platform has `cl_khr_icd`";
    NewerCallCrashes: Assumed,
        "Hangs or crashes on a call newer than the device (Oclgrind, rusticl)"
        => "Checks the version and the capability first";
    LoaderIsOlder: ByReply,
        "Sits behind a loader that lacks its newer functions (wine's has those of 1.2)"
        => "The older call, or else `Error::Unsupported`, which names the loader";
    SourceLengthIsIgnored: Assumed,
        "Reads a source up to its NUL, whatever its length" => "The source ends in a NUL";
    IncludeFolderIsSplit: Assumed,
        "Finds no header in an include folder that has a space or is in quotes (PoCL 3.1), or that has a quote"
        => "The driver is given a link with a plain path, and the log names the folder again";
    BrokenIncludeCrashes: Assumed,
        "Crashes on an `-I` without a folder (PoCL), or whose folder has an unquoted space (Mesa, Oclgrind)"
        => "The options are refused";
    MissingValueCrashes: Assumed,
        "Crashes on options that end in one without its value, such as `-D` (PoCL)"
        => "The options are refused";
    OptionsOutgrowBuffer: On(&[Pocl]),
        "Overruns a buffer when `-g`, `-cl-denorms-are-zero` or an option of a library is repeated"
        => "Spaces before the options make room, and a library gets each option once";
    StrayWordCrashes: On(&[Rusticl, Clover, Oclgrind]),
        "Crashes on a word in the options that is no option, such as the second half of `-DA='1 2'`"
        => "A word that the driver would split is put in double quotes. Any other stray word is refused";
    QuoteEndsWord: On(&[Rusticl]),
        "Ends a word of the options at each double quote, so that a quoted value is a stray word"
        => "The quotes go around the whole word";
    ApostropheIsQuote: On(&[Clover]),
        "Reads the options as a shell does, and loses the source after a last backslash"
        => "Stray words are looked for by those rules, and an unfinished word is refused";
    CompilerCrashes: On(&[Rusticl, Clover, Oclgrind]),
        "Crashes in a build, or when it makes the kernel, on recursion, inline assembly, some of clang's options, or a read of an image (Clover)"
        => "On a CPU, a child process first builds the program and makes its kernels. If the child crashes, the build fails";
    BinaryQueryCrashes: On(&[Pocl]),
        "Compiles every kernel when it is asked for a binary or its size, and crashes on some that it has built"
        => "On a CPU, a child process asks first. If the child crashes, the program has no binary and is not cached";
    NamelessHeaderCrashes: Assumed,
        "Crashes on a header whose name is empty or ends in `/` (rusticl, Oclgrind)"
        => "The header is refused";
    HeadersAreFiles: On(&[Pocl]),
        "Writes each header to disk by its name: a long one crashes, an absolute one is not found, and one with `..` stays behind for later builds"
        => "A long or absolute name is refused. For `..` the source is compiled in a deeper folder";
    KernelNameIsFileName: On(&[OldPocl]),
        "Aborts at the first launch of a kernel whose name is too long for a file"
        => "`Program::kernel` refuses a name of over 252 bytes";
    KernelNameIsCut: On(&[Pocl4To6]),
        "Cuts a long kernel's name at the first launch, and aborts when it finds no such symbol"
        => "`Program::kernel` refuses a name of over 1,000 bytes";
    CutBinaryCrashes: Assumed,
        "Crashes on a binary that was cut off (PoCL)" => "Loading a binary is `unsafe`. The cache verifies its entries, in a private folder";
    BinarySharesFolder: ByReply,
        "With its own cache off, unpacks each load of a binary into one folder, and removes that under the others (PoCL)"
        => "Each load of a saved program gets a folder of its own";
    DriverCacheMissesHeaders: Assumed,
        "May take a build from its own cache though a header has changed (seen on none so far)"
        => "`build_cached` defines a macro that changes with the headers";
    SettingIsReadOnce: Assumed,
        "Reads some of its environment variables once, and others at each build (PoCL, Intel CPU)"
        => "The cache is not used once one of them has changed in the process";
    ArgumentInfoBreaksBuild: ByReply,
        "Fails to build a kernel without arguments if argument info is on (NVIDIA)"
        => "`Program::build` tries again without it";
    ArgumentInfoNeedsOption: On(&[Pocl]),
        "Describes no arguments of a binary or a linked program unless argument info is asked for again"
        => "It is asked for again. Intel's linker refuses that option";
    BinaryForgetsArguments: Assumed,
        "Describes no arguments of a program from a binary (Intel CPU)"
        => "Signatures are remembered for what `binaries()` gave out, and are part of a saved program";
    LibraryForgetsArguments: ByReply,
        "Describes no arguments of a program that was linked with a library (Intel CPU)"
        => "The library's objects are linked once more without it, for their signatures";
    LongNamesOverrunList: On(&[Nvidia]),
        "Overruns a buffer when it lists or counts a program's kernels, if their names are long"
        => "If a name has over 120 bytes, the names are read from the PTX";
    BuildWaitsForKernels: On(&[Nvidia]),
        "Waits in a build or a link until the running kernels have ended"
        => "While a queue may be busy, a probe for typedefs is only compiled, and its answers are read from the object if it shows them";
    QualifierInImageType: ByReply,
        "Puts the access qualifier into an image's type name" => "The qualifier is passed over";
    PointerIsOpaque: ByReply,
        "Calls a pointer's type `__opaque_ptr`, and may give it an access qualifier (Intel's GPUs)"
        => "It takes a buffer of any type";
    BuiltInNameIsPrefixed: ByReply,
        "Puts `_cl_` before a kernel or an argument that is named as a built-in function, such as `step` (PoCL)"
        => "Typed kernels accept both names";
    LineDirectiveIsIgnored: ByReply,
        "Ignores `#line` in a build's log (Oclgrind)" => "Typed kernels put the files and lines back";
    DeviceLimitIsLow: ByReply,
        "Reports a limit of 256 work-items for the device, and runs kernels that ask for more (AMD)"
        => "The larger of the device's and the kernel's limit counts";
    WorkGroupLimitIsLow: ByReply,
        "Reports a kernel's work-group limit as lower than it is (NVIDIA)"
        => "That limit is named only once the driver has refused";
    LocalIsAllocatedAtOnce: Assumed,
        "Allocates local memory as soon as the argument is set (Oclgrind)"
        => "Limits are checked first";

    // Commands and waits.
    OverlapIsMissed: Assumed,
        "Misses the overlap of a copy between two sub-buffers, or between rects of two shapes, and corrupts the data (PoCL 7.1, Intel CPU)"
        => "The copy is refused";
    OverlapIsImagined: ByReply,
        "Refuses a copy between rects that only interleave (Clover)"
        => "The copy goes through a scratch buffer";
    SubBufferCopyIsBroken: On(&[OldPocl, Pocl4To6, Nvidia, Rusticl]),
        "Crashes, or misplaces the bytes, in a copy of a sub-buffer with a rect, an image or its own storage"
        => "The copy names the parent";
    BufferImageIsBroken: On(&[Pocl, Rusticl]),
        "Crashes on a fill or a copy of a buffer's image, or counts its pixels as bytes in any transfer"
        => "Each command but a launch names the buffer";
    SubBufferHasNoImage: On(&[Pocl, Rusticl]),
        "Refuses an image of a sub-buffer, or fails every command on it"
        => "An image of the parent if the sub-buffer is at its start, or else `Error::Unsupported`";
    OffsetCountsPixels: On(&[Clover]),
        "Takes the buffer's offset in a copy with an image as pixels"
        => "The copy goes through a scratch buffer";
    LayersAreMisplaced: On(&[Rusticl]),
        "Misplaces the layers in a copy of an array of lines"
        => "One copy for each layer";
    FirstLayerIsIgnored: Assumed,
        "Maps a region of an array of lines from layer 0, whatever its origin (rusticl)"
        => "The layers before the region are mapped too";
    LayersNeedImageCopies: On(&[Nvidia]),
        "Refuses to copy an array of lines, except one layer at a time and with another image"
        => "One copy for each layer, through a scratch image";
    VolumeFillBlocks: On(&[Nvidia, Unknown]),
        "Waits inside the fill of a 3D image, and so hangs behind a gate"
        => "A scratch plane is filled, and copied into each slice";
    SubDeviceImagesCrash: On(&[Pocl]),
        "Crashes on any command on an image, other than a launch, in a sub-device's queue"
        => "The command runs on the whole device, between two markers, and `zeroed` copies the host's zeros";
    LoneBufferImageCrashes: On(&[OldPocl, Pocl4To6]),
        "Crashes in a launch whose only memory is an image of a buffer" => "The launch is refused";
    SubBufferRereadsHost: On(&[Clover]),
        "Reads the host's slice again, long after it has gone, to make a sub-buffer of its copy"
        => "The buffer is a copy of a first one, which is made from the slice";
    AlignmentIsOfHost: ByReply,
        "Refuses to fill a sub-buffer of host memory that is not aligned as a device's (Intel CPU)"
        => "The fill names the parent";
    BarrierOrdersNothing: On(&[Oclgrind]),
        "Lets a marker or a barrier of an out-of-order queue end before the earlier commands"
        => "The queue is made in order, which OpenCL allows it to be";
    SubBuffersRace: On(&[NewPocl]),
        "Crashes if a sub-buffer is freed while a command on its parent is enqueued"
        => "Threads enqueue in turn, and a sub-buffer is released between them, once no command has it";
    EmptyCommandEndsEarly: On(&[Nvidia, Unknown]),
        "Calls a map or unmap that copies nothing complete, while the commands before it still run"
        => "Its event is that of a marker behind it";
    SvmAllocationRaces: On(&[Nvidia, Unknown]),
        "Gives no shared virtual memory while another thread allocates or frees some, and then maybe never again"
        => "One thread allocates or frees at a time";
    TransferBlocksAnyway: On(&[Nvidia]),
        "Is slower at a transfer that should not block, and blocks in a large one all the same"
        => "`wait()` makes a blocking call where it can, outside the context's lock";
    MapBlocks: Assumed,
        "Waits for earlier commands inside a map or unmap that should not block (Intel's GPUs)"
        => "The call is made outside the context's lock";
    FirstUseBlocks: On(&[Nvidia]),
        "Waits for all running kernels inside the first command on memory that began as a copy of the host's"
        => "`zeroed` fills on the device at any size";
    OrdinaryMemoryIsSlow: On(&[Nvidia]),
        "Moves memory that is not pinned through one thread, at a fraction of the bus's speed"
        => "`staged()` copies it through pinned memory on several threads";
    FinishReturnsEarly: On(&[Rusticl, Unknown]),
        "Returns early from `clFinish` after a flush"
        => "Its success is not believed, and `finish` waits on a marker on every driver";
    WaitFailsEarly: ByReply,
        "Fails a wait while the command still runs"
        => "Waits again, by other means too, until the context refuses all work";
    CrashIsCalledComplete: ByReply,
        "Calls every command complete after a kernel has crashed, and fails only the first wait (NVIDIA)"
        => "That wait's error stands, and the context is lost, unless it still works";
    CallbackIsUnreliable: Assumed,
        "Skips a callback after a failure, or calls it with success"
        => "The callback is only a hint: the event itself is read";
    CallbackDeadlocks: On(&[Nvidia, Unknown]),
        "May deadlock if the thread of an event's callback is the last to release the event"
        => "A watched event is kept for 250 ms after its end, or as long as its context";
    StampsNeedWait: Assumed,
        "Has no timestamps until the event is waited on (Clover)" => "The event is waited on";
    StampsAreImpossible: ByReply,
        "Gives constant, zero or reversed timestamps" => "An error instead of a duration";
    ClockDisagrees: ByReply,
        "Gives timestamps outside the command's life, or has a clock that jumps, wraps or does not count nanoseconds"
        => "A profile holds them to the host's clock, leaves out what is wrong, and warns";
    QueuedIsLate: Assumed,
        "Reads QUEUED milliseconds after the enqueue has returned, while threads share a queue (NVIDIA)"
        => "No verdict on the clock rests on that return alone";
    ExitCrashes: Assumed,
        "Crashes if the process exits under a running command"
        => "The drop that ends a context waits for its commands, and the process's exit waits up to 5 s for those of the objects that it has dropped";
    NotThreadSafe: On(&[Clover, Oclgrind]),
        "Corrupts its memory, or runs a command twice, when two threads call it at once"
        => "One lock around all of its calls. A wait for a held command polls, outside that lock";
    TaskDestroysQueue: On(&[IntelCpu, Unknown]),
        "Deadlocks if an out-of-order queue is released just after its last kernel has ended"
        => "The queue is kept for at least 250 ms, and released when a later one is dropped";
    ArgumentIsNotKept: Assumed,
        "Frees a sampler, or an image of a buffer, under a launch that is queued (PoCL)"
        => "The object is released once the queues that have used it have got that far";

    // Gates.
    WaitingDeadlocks: On(&[OldPoclBasic]),
        "Deadlocks on a command that cannot start at once"
        => "Threads enqueue in turn, events are waited for on the host, and a gate is refused";
    RunsInsideCalls: On(&[Oclgrind]),
        "Runs commands inside `clFlush` and waits, and hangs there behind a gate"
        => "The flush happens when no command of the queue is held. A drop, or the setting of a gate, does the clean-ups itself";
    ReleaseBlocks: OnAllBut(&[Pocl, IntelCpu]),
        "Waits in a release for all running commands, and keeps other threads out meanwhile (NVIDIA)"
        => "While a queue may be busy, the release is left to the clean-up thread, which waits up to four times for the context to be idle";
    ArgumentsAreReadLate: On(&[Clover]),
        "Runs a held launch with its kernel's latest arguments"
        => "Each held launch gets a kernel of its own";
    HoldsOutOfOrderQueue: OnAllBut(&[Pocl, IntelCpu]),
        "Holds all later commands of an out-of-order queue behind a held one (NVIDIA, Intel's GPUs, Oclgrind)"
        => "They are made to wait for it, and count as held";
    MarkerIgnoresWaitList: On(&[Pocl]),
        "Makes a marker wait for all earlier commands, whatever its wait list"
        => "It counts as held if one of those is";
    BarrierForgetsBarrier: Assumed,
        "Lets a barrier with a wait list overtake an earlier barrier (PoCL)"
        => "A held barrier is put on later commands' wait lists";

    // Gates that fail.
    FailureIsCalledComplete: Assumed,
        "Calls a command complete that a failed gate kept from running (Intel CPU)"
        => "The runtime knows what the gate held, and reports the failure";
    FailureSpreads: OnAllBut(&[IntelCpu, Rusticl, Oclgrind]),
        "Fails the later commands of the queue too, and for a moment new ones (PoCL, NVIDIA, Clover)"
        => "The queue refuses commands while it has a held one, and the failure is waited out";
    FailureStopsShort: On(&[Oclgrind, Unknown]),
        "Fails only a command that waits for a user event or another queue's event, and runs the later ones on stale data (AMD)"
        => "Each held command waits for a latch, which fails with its gate";
    FailureLingers: On(&[Nvidia, Unknown]),
        "Now and then fails a new command, though the queue's failed ones have ended"
        => "The queue's repair is watched for up to 20 ms, and repeated if it fails";
    FailureSkipsEarlier: On(&[Oclgrind]),
        "Runs the commands behind a failed one without those in front of it"
        => "A held command's wait list starts with a marker, which runs the earlier commands";
    FailureLosesOrder: Assumed,
        "Lets commands overtake earlier ones once one has failed (PoCL)"
        => "A barrier restores the order";
    FailureRaces: On(&[Pocl, Unknown]),
        "Runs and frees a command at once, if a gate fails it just as its last other event ends"
        => "The command also waits for a latch: a hidden user event that is set after its gates";
    FailureBreaksQueue: On(&[IntelCpu]),
        "Crashes or hangs once a command of an out-of-order queue has failed"
        => "Each held command goes to an in-order queue of its own, and a marker joins it up when it is free";
    FailureIsMiscounted: On(&[IntelCpu]),
        "Frees a command twice if two of its events fail, and runs it if one of its own queue fails"
        => "Only a latch can fail the command. It waits for other queues' held commands through markers";
    FailedEventIsIgnored: Assumed,
        "Never ends a command behind an event that has failed (PoCL 3.1), or runs it"
        => "The command is refused";
    FailedEventIsTouched: On(&[Pocl, Unknown]),
        "Uses a failed command's event without a reference, as late as the end of what it waited for"
        => "A held command has a hidden event, which outlives all of that by 250 ms";
    FailureRecurses: On(&[Pocl, Clover, Unknown]),
        "Overflows the stack when a gate fails under thousands of commands"
        => "The gate is set on a thread with room for them";
    FailedUnmapLosesWrites: Assumed,
        "Loses the host's writes if a gate fails an unmap (NVIDIA)"
        => "A dropped guard's unmap goes round held commands, on a queue of its own";
    MappingNeedsQueue: On(&[Clover, Unknown]),
        "Uses a map's queue without a reference when it frees memory whose unmap has failed"
        => "Memory whose unmap was held keeps that queue";
    FailedMapIsWrittenBack: Assumed,
        "Overwrites the memory when a map that failed is unmapped (NVIDIA)"
        => "That unmap is made to fail too, which frees the mapping";
}

/// The faults that a device is known by its name to have.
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

    #[inline]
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
        add_named_faults(Path::new("src"), &mut named);
        let listed = RECOGNITION.iter().map(|(fault, _)| format!("{fault:?}")).collect();
        assert_eq!(Vec::from_iter(named.symmetric_difference(&listed)), [""; 0]);
    }

    /// A new fault that names its drivers must name `Unknown` too, or be listed here and in the docs.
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
