//! What threads write to their chunks. A record is a [`Header`] and then one of the structs here.

use super::HostNs;

/// The status of a call that has no other way to fail.
pub const NULL_POINTER: i32 = i32::MIN;

/// What a `site` holds where there is none.
pub const NO_SITE: u32 = 0;

/// What a `variant` holds for a command that its row counts.
pub const NO_VARIANT: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub struct Header {
    pub tag: Tag,
    /// The words that follow.
    pub len: usize,
    /// Counts up across all threads, so that what has caused a record comes before it.
    pub order: u64,
}

impl Header {
    #[inline]
    pub fn to_word(self) -> u64 {
        self.order << 16 | (self.len as u64) << 4 | self.tag as u64
    }

    #[inline]
    pub fn from_word(word: u64) -> Option<Self> {
        let tag = *Tag::ALL.get(word as usize & 0xf)?;
        Some(Self { tag, len: word as usize >> 4 & 0xfff, order: word >> 16 })
    }
}

/// # Safety
/// It is whole words of integers, without padding.
pub unsafe trait Plain: Copy {
    const TAG: Tag;
    const WORDS: usize = size_of::<Self>() / 8;

    #[inline]
    fn words(&self) -> &[u64] {
        // SAFETY: as the trait says.
        unsafe { std::slice::from_raw_parts(std::ptr::from_ref(self).cast(), Self::WORDS) }
    }

    #[inline]
    fn from_words(words: &[u64]) -> Option<Self> {
        // SAFETY: there are enough, and any bits are valid integers.
        (words.len() >= Self::WORDS).then(|| unsafe { words.as_ptr().cast::<Self>().read() })
    }
}

macro_rules! records {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Default)]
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

        #[derive(Clone, Copy, PartialEq)]
        pub enum Tag {
            $($name,)*
        }

        impl Tag {
            const ALL: &[Self] = &[$(Self::$name,)*];
        }

        #[derive(Clone, Copy)]
        pub enum Record {
            $($name($name),)*
        }

        impl Record {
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
    /// A part of one of the texts of the thread's next other record. Its bytes follow it.
    Piece {
        /// Which of those texts.
        text: u16,
        is_first: u16,
        len: u32,
    }

    /// A call that was timed, or that failed. For a log, its text is the arguments and the result.
    Call {
        /// Both are 0 if it was not timed.
        began: HostNs,
        returned: HostNs,
        /// Those of a transfer.
        bytes: u64,
        status: i32,
        site: u32,
        /// With [`call::HAS_ROW`], where its command is counted, and the low bits of its queue's number.
        row: u16,
        queue: u16,
        variant: u16,
        function: u8,
        flags: u8,
    }

    /// A command that has ended.
    Command {
        /// The readings around its call.
        began: HostNs,
        returned: HostNs,
        /// Soon after it was seen to have ended.
        seen_by: HostNs,
        /// QUEUED, START and END.
        stamps: [u64; 3],
        /// A kernel's work-items, or another command's bytes.
        size: u64,
        thread: u32,
        queue: u32,
        row: u32,
        variant: u16,
        outcome: u8,
        /// Whether sampling drew it.
        is_by_chance: u8,
    }

    /// An object that the thread's last call has made.
    Created {
        object: u64,
        /// The object whose memory it uses, or 0.
        parent: u64,
        bytes: u64,
        /// Only memory has it.
        at: HostNs,
        site: u32,
        kind: u16,
        /// Whether making it copied the host's data.
        is_filled: u8,
        /// Whether the host can read it without a command.
        is_shared: u8,
    }

    Retained {
        object: u64,
    }

    /// It comes before its call, after which the address may be another object's.
    Released {
        object: u64,
        /// Only memory has it.
        at: HostNs,
    }

    /// The build of the thread's next call. Its texts are the code, the options, the kernels' names and
    /// the log. A link's code is the ids of its inputs.
    Build {
        /// It is the same in a forked child, and again for a recent build of the same code and options.
        id: u64,
        /// Tells sets of devices apart.
        devices: u64,
        ns: u64,
        site: u32,
        function: u8,
        /// Whether the code was sent with an earlier build, and is left out.
        is_known: u8,
        has_headers: u8,
        /// One of [`build`]'s.
        result: u8,
    }

    /// A new stack. Its text is the return addresses, innermost first.
    Site {
        id: u64,
    }

    /// Its text is the lines of `/proc/self/maps` that have code.
    Mappings {}

    /// The layer's own work on a thread of the program.
    Overhead {
        began: HostNs,
        ended: HostNs,
    }
}

/// The bits of [`Call::flags`].
pub mod call {
    pub const HAS_ROW: u8 = 1;
    /// It enqueued a command that is not recorded.
    pub const IS_UNRECORDED: u8 = 2;
    pub const IS_BLOCKING: u8 = 4;
    /// It is a large transfer whose host memory is in no mapping.
    pub const IS_PAGEABLE: u8 = 8;
    /// It is a write that was compared with what the device had.
    pub const IS_COMPARED: u8 = 16;
    pub const IS_REPEAT: u8 = 32;
    pub const IS_IN_ORDER: u8 = 64;
    /// It is not counted, but may last into the window.
    pub const IS_OUTSIDE_WINDOW: u8 = 128;
}

/// The values of [`Build::result`].
pub mod build {
    pub const BUILT: u8 = 0;
    pub const FAILED: u8 = 1;
    /// The call succeeded, and only its callback was told.
    pub const FAILED_LATER: u8 = 2;
}

/// The values of [`Command::outcome`].
pub mod outcome {
    pub const COMPLETE: u8 = 0;
    pub const FAILED: u8 = 1;
    pub const REFUSED: u8 = 2;
}
