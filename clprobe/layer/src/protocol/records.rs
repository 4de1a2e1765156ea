//! What threads write to their chunks. A record is a [`Header`] and then one of the structs here.

/// Nanoseconds on `CLOCK_MONOTONIC`.
pub type HostNs = i64;

/// The most stacks that a process tells apart.
pub const MAX_SITES: usize = 1 << 14;

/// The status that stands for a null result, of a call that has no other way to fail.
pub const NULL_POINTER: i32 = i32::MIN;

/// The `site` of a record whose stack is not known.
pub const NO_SITE: u32 = 0;

/// The `line` of a site that runs under no Python.
pub const NO_LINE: u32 = 0;

/// The `variant` of a command that is counted in its row, and in no variant.
pub const NO_VARIANT: u16 = u16::MAX;

/// The word before each record.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// The type of the record.
    pub tag: Tag,
    /// The number of words that follow.
    pub len: usize,
    /// Counts up across all threads, so that what has caused a record comes before it.
    pub order: u64,
}

impl Header {
    /// Packs the header into one word.
    #[inline]
    pub fn to_word(self) -> u64 {
        self.order << 16 | (self.len as u64) << 6 | self.tag as u64
    }

    /// Unpacks a header, or gives `None` if no record has such a tag.
    #[inline]
    pub fn from_word(word: u64) -> Option<Self> {
        let tag = *Tag::ALL.get(word as usize & 0x3f)?;
        Some(Self { tag, len: word as usize >> 6 & 0x3ff, order: word >> 16 })
    }
}

/// A record that can be copied to and from words.
///
/// # Safety
/// The type consists of integers that fill whole words, without padding.
pub unsafe trait Plain: Copy {
    /// The tag in the header of such a record.
    const TAG: Tag;
    /// The size of the record, in words.
    const WORDS: usize = size_of::<Self>() / 8;

    /// The record as words.
    #[inline]
    fn words(&self) -> &[u64] {
        // SAFETY: the trait promises whole words without padding.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), Self::WORDS) }
    }

    /// The record at the start of `words`, or `None` if they are too few.
    #[inline]
    fn from_words(words: &[u64]) -> Option<Self> {
        // SAFETY: there are enough words, and any bits are valid integers.
        (words.len() >= Self::WORDS).then(|| unsafe { words.as_ptr().cast::<Self>().read() })
    }
}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default)]
            #[repr(C, align(8))]
            pub struct $name {
                $($(#[$field_doc])* pub $field: $type,)*
            }

            const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$type>())*);

            // SAFETY: the fields are integers, and the assertion rules out padding.
            unsafe impl Plain for $name {
                const TAG: Tag = Tag::$name;
            }
        )*

        /// The types of record.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Tag {
            $(#[doc = concat!("A [`", stringify!($name), "`].")] $name,)*
        }

        impl Tag {
            const ALL: &[Self] = &[$(Self::$name,)*];
        }

        /// A record of any type.
        #[derive(Clone, Copy, Debug)]
        pub enum Record {
            $(#[doc = concat!("A [`", stringify!($name), "`].")] $name($name),)*
        }

        impl Record {
            /// The record of this type at the start of `words`, or `None` if they are too few.
            #[inline]
            pub fn from_words(tag: Tag, words: &[u64]) -> Option<Self> {
                match tag {
                    $(Tag::$name => $name::from_words(words).map(Self::$name),)*
                }
            }
        }
    };
}

records! {
    /// A part of a text that belongs to the thread's next record of another type. Its bytes follow.
    Piece {
        /// Which of that record's texts this is a part of.
        text: u16,
        /// Whether this is the first piece of all for that record.
        is_first: u16,
        /// The number of bytes.
        len: u32,
    }

    /// A call that was timed, or that failed. For a log, its texts are the arguments and the result.
    Call {
        /// When the call began, or 0 if it was not timed.
        began: HostNs,
        /// When the call returned, or 0 if it was not timed and succeeded.
        returned: HostNs,
        /// The bytes of a transfer. For `clWaitForEvents`, those of the thread's latest read, if it waits for that.
        bytes: u64,
        /// OpenCL's status, or [`NULL_POINTER`].
        status: i32,
        /// The id of the [`Site`] of the call, or [`NO_SITE`].
        site: u32,
        /// With [`call::HAS_ROW`], the row in which the call's command is counted.
        row: u16,
        /// With [`call::HAS_ROW`], the low bits of the number of the command's queue.
        queue: u16,
        /// With [`call::HAS_ROW`], the command's variant, or [`NO_VARIANT`].
        variant: u16,
        /// The number of the `Function`.
        function: u8,
        /// The bits of [`call`].
        flags: u8,
    }

    /// A command that has ended.
    Command {
        /// When the call that enqueued the command began.
        began: HostNs,
        /// When that call returned.
        returned: HostNs,
        /// A time soon after the command was seen to have ended.
        seen_by: HostNs,
        /// The driver's timestamps `QUEUED`, `START` and `END`.
        stamps: [u64; 3],
        /// A kernel's work-items, or another command's bytes.
        size: u64,
        /// The id of the thread that enqueued the command.
        thread: u32,
        /// The number of the command's queue.
        queue: u32,
        /// The index of the command's row.
        row: u32,
        /// The index of the command's variant, or [`NO_VARIANT`].
        variant: u16,
        /// One of the constants of [`outcome`].
        outcome: u8,
        /// One of the constants of [`chosen`].
        chosen: u8,
    }

    /// The timestamp that only a variant's first launch needs. This comes before its [`Command`].
    Submitted {
        /// The launch's `START`, by which its `Command` is known.
        start: u64,
        /// The launch's `SUBMIT`.
        submit: u64,
    }

    /// The program asked for a program's binaries or their sizes, for which a driver may compile.
    BinaryQuery {
        /// When the call began.
        began: HostNs,
        /// When the call returned.
        returned: HostNs,
    }

    /// The thread's next call uploads bytes that the program has downloaded before.
    Reupload {
        /// The number of bytes.
        bytes: u64,
        /// How long the call that downloaded them took.
        download_ns: u64,
        /// The id of the [`Site`] of that call, or [`NO_SITE`].
        download_site: u32,
        /// The row in which the download is counted.
        download_row: u16,
        /// The download's variant, or [`NO_VARIANT`].
        download_variant: u16,
    }

    /// An object that the thread's last call has made.
    Created {
        /// The object's address.
        object: u64,
        /// The object whose memory it uses, or the kernel that it is a clone of, or 0.
        parent: u64,
        /// The size of the object's own memory.
        bytes: u64,
        /// When a memory object was created, or 0 for any other object.
        at: HostNs,
        /// The id of the [`Site`] of the call, or [`NO_SITE`].
        site: u32,
        /// The number of the `ObjectKind`.
        kind: u16,
        /// Whether creating the object copied the host's data.
        is_filled: u8,
        /// Whether the host can read the object's memory without a command.
        is_shared: u8,
    }

    /// The program has added a reference to an object.
    Retained {
        /// The object's address.
        object: u64,
    }

    /// The program gives up a reference. This is written before the call, because after the call the
    /// address may be another object's.
    Released {
        /// The object's address.
        object: u64,
        /// When a memory object was released, or 0 for any other object.
        at: HostNs,
    }

    /// The build of the thread's next call. Its texts are the code, the options, the kernels' names and
    /// the log, or after a success the process's current folder.
    /// A link's code is the ids of its inputs, and a loaded program's is its binaries' digest.
    Build {
        /// Identifies the build, also in a forked child. A recent build of the same code and options has
        /// the same id.
        id: u64,
        /// Tells sets of devices apart.
        devices: u64,
        /// How long the call took, or 0 outside the window.
        ns: u64,
        /// The id of the [`Site`] of the call, or [`NO_SITE`].
        site: u32,
        /// The number of the `Function` that builds, compiles or links.
        function: u8,
        /// Whether the code was sent with an earlier build, and is left out.
        is_known: u8,
        /// Whether the code is not all the source: it is a digest, or there were embedded headers.
        hides_source: u8,
        /// One of the constants of [`build`].
        result: u8,
    }

    /// A new stack. Its text is the return addresses, innermost first.
    Site {
        /// The number by which later records name the stack.
        id: u32,
        /// The id of the [`PythonLine`] that the stack runs under, or [`NO_LINE`].
        line: u32,
    }

    /// A new line of Python. Its texts are the file and the function.
    PythonLine {
        /// The number by which a [`Site`] names the line.
        id: u32,
        /// The line's number in its file.
        number: u32,
    }

    /// The process has new code. The text is the executable lines of `/proc/self/maps`.
    Mappings {}

    /// What is known of the thread's next call, which has failed. The first text has a line `name=value`
    /// for each argument and each fact of its objects. The second has what the driver tells of a kernel's
    /// parameters: a line for each, with the type, a tab and the name.
    Refusal {}

    /// A kernel's argument has been set. Most calls that set it again are not recorded.
    ArgumentSet {
        /// The kernel's address.
        kernel: u64,
        /// The argument's index.
        index: u64,
    }

    /// What the thread's next call of `function` will wait for. This is recorded only while a user event
    /// is unset. The text is the addresses of the events in the call's list.
    Waits {
        /// The queue's address, or 0 for `clWaitForEvents`.
        queue: u64,
        /// The number of the `Function`.
        function: u32,
        /// Whether the queue is in order.
        is_in_order: u32,
    }

    /// The program is about to give a user event its status.
    GateSet {
        /// The event's address.
        event: u64,
        /// 0, or an error.
        status: i32,
        /// The id of the [`Site`] of the call, or [`NO_SITE`].
        site: u32,
    }

    /// A command was seen running. It may be recorded many times before its [`Command`].
    Running {
        /// With `thread`, this tells which [`Command`] will end it.
        began: HostNs,
        /// The address of the command's queue.
        queue: u64,
        /// The address of the command's event.
        event: u64,
        /// The id of the thread that enqueued the command.
        thread: u32,
        /// Whether the command may instead be waiting for an earlier command of another queue or thread.
        may_wait: u32,
        /// The index of the command's row.
        row: u32,
        /// The id of the [`Site`] that enqueued the command, or [`NO_SITE`].
        site: u32,
    }

    /// The thread has begun a range, which marks a phase of the program. Its text is the range's path.
    RangeBegan {
        /// Tells the range from the process's others.
        id: u64,
        /// When the range began.
        at: HostNs,
    }

    /// A range has ended, perhaps on another thread.
    RangeEnded {
        /// The id of the [`RangeBegan`].
        id: u64,
        /// When the range ended.
        at: HostNs,
    }

    /// The loader has opened its drivers, in a process that had marked a phase before.
    DriversLoaded {
        /// When the loader took the layer in.
        at: HostNs,
    }

    /// An error in the host's calls. Its texts are the kernel, the argument, the headline, and the words
    /// that introduce `other_site`.
    HostFault {
        /// The id of the [`Site`] of the faulty call, or [`NO_SITE`].
        site: u32,
        /// The id of the [`Site`] of a second call that has a part in the error, or [`NO_SITE`].
        other_site: u32,
        /// The id of the [`Site`] that made the object, or [`NO_SITE`].
        made_at: u32,
        /// The number of the `Code`.
        code: u16,
        /// The number of the `Access`, or 0.
        access: u16,
    }

    /// A launch has run without the checks of its kernel. Its texts are the kernel and the cause.
    Unchecked {
        /// The id of the [`Site`] of the launch, or [`NO_SITE`].
        site: u64,
    }

    /// `--with` has a kernel for a launch. The texts are the kernel, and why it was not used, if it was not.
    Replacement {
        /// 1 if the launch was replaced, and otherwise 0.
        is_replaced: u64,
        /// 1, or -1 if the driver has refused a launch that was counted.
        change: i64,
    }

    /// The faults of one sort in one checked launch, with the details of the first. Its text is the kernel.
    KernelFault {
        /// The tool's number for the rewritten program.
        program: u64,
        /// The number of accesses that had this fault.
        count: u64,
        /// The global id of the work-item.
        work_item: [u64; 3],
        /// How far the access was from its object's start, in bytes.
        offset: i64,
        /// The size of the access.
        bytes: u64,
        /// The size of the object.
        size: u64,
        /// The number of the access in the source.
        access: u32,
        /// The id that the hooks have for the object.
        object: u32,
        /// The size of the object's elements.
        unit: u32,
        /// Twice the fault's number, plus 1 for a write.
        fault: u32,
        /// The id of the [`Site`] of the launch, or [`NO_SITE`].
        site: u32,
        /// The id of the [`Site`] that made the buffer, or [`NO_SITE`].
        made_at: u32,
    }

    /// The number of checked launches whose results have yet to be read has changed.
    Awaited {
        /// 1 or -1.
        change: i64,
    }

    /// The layer's own work on a thread of the program.
    Overhead {
        /// When the work began.
        began: HostNs,
        /// When the work ended.
        ended: HostNs,
    }
}

/// The bits of [`Call::flags`].
pub mod call {
    /// The call enqueued a command that is counted in a row.
    pub const HAS_ROW: u8 = 1;
    /// The call enqueued a command of a kind that is not recorded.
    pub const IS_UNRECORDED: u8 = 2;
    /// The call waited for its command.
    pub const IS_BLOCKING: u8 = 4;
    /// The command is a large transfer whose host memory is in no mapping.
    pub const IS_PAGEABLE: u8 = 8;
    /// The command is a write that was compared with what the device had.
    pub const IS_COMPARED: u8 = 16;
    /// The device already had the bytes of that write.
    pub const IS_REPEAT: u8 = 32;
    /// The command's queue is in order.
    pub const IS_IN_ORDER: u8 = 64;
    /// The call began outside the window, so it is not counted. It may last into the window.
    pub const IS_OUTSIDE_WINDOW: u8 = 128;
}

/// The values of [`Build::result`].
pub mod build {
    /// The build succeeded.
    pub const BUILT: u8 = 0;
    /// The call returned an error.
    pub const FAILED: u8 = 1;
    /// The call succeeded, and only its callback was told of the failure.
    pub const FAILED_LATER: u8 = 2;
}

/// The values of [`Command::chosen`], which says why a command was timed.
pub mod chosen {
    /// Every command of its sort is timed.
    pub const ALWAYS: u8 = 0;
    /// The command is the first launch of its variant.
    pub const AS_FIRST: u8 = 1;
    /// Sampling drew the launch.
    pub const BY_CHANCE: u8 = 2;
}

/// The values of [`Command::outcome`].
pub mod outcome {
    /// The command completed, and has timestamps.
    pub const COMPLETE: u8 = 0;
    /// The command's event has an error status.
    pub const FAILED: u8 = 1;
    /// The driver would give no timestamps.
    pub const REFUSED: u8 = 2;
}
