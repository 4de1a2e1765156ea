//! The thread that makes the processes' profiles. Debug info is slow to read and files are slow to write, and
//! meanwhile the records of running processes must be read.

use std::sync::mpsc::Receiver;
use std::time::Duration;

use super::process::Gathered;
use super::sites::Symbols;
use super::summary::Traced;

const STILL_RUNNING: &str =
    "the program was still running, so `alive at exit` and `interrupted` are about this moment";

pub enum News {
    Ended(Box<Gathered>),
    /// The trace so far is wanted. These are the processes that have not ended.
    Wanted {
        running: Vec<Gathered>,
        wall: Duration,
    },
}

/// The trace of a program that is still running.
pub struct Interim {
    pub processes: Vec<Traced>,
    pub wall: Duration,
}

/// Gives the profiles of the processes that have ended, once there is no more news.
pub fn make(news: Receiver<News>, take: &mut dyn FnMut(Interim)) -> Vec<Traced> {
    let (mut ended, mut symbols) = (Vec::new(), Symbols::default());
    for news in news {
        match news {
            News::Ended(process) => ended.push(Traced::new(*process, &mut symbols)),
            News::Wanted { running, wall } => {
                let mut processes = ended.clone();
                processes
                    .extend(running.into_iter().map(|process| Traced::new(process, &mut symbols)));
                processes
                    .iter_mut()
                    .for_each(|it| it.profile.warnings.push(STILL_RUNNING.to_owned()));
                take(Interim { processes, wall });
            }
        }
    }
    ended
}
