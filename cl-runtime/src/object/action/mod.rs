mod kind;

pub(crate) use self::kind::CommandInfo;
pub use self::kind::CommandKind;
