//! A worker that runs launch after launch on one device, and is replaced if one of them ends it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;

use super::devices::Found;
use crate::isolate::{Job, Judgement, Message, Rerun, Session};
use crate::replay::Recipe;

pub struct Runner<'a> {
    pub found: Found<'a>,
    /// The command line of a tool that the worker runs under, if any.
    tool: Vec<OsString>,
    session: Option<Session>,
    /// The codes whose recipes the worker has.
    told: HashSet<u64>,
}

/// A launch has ended the worker.
pub struct Loss {
    /// Completes "the reference ...".
    pub words: String,
    pub is_hang: bool,
    /// Whether the launch itself had ended, and the worker had gone on to change it.
    pub was_experiment: bool,
}

impl<'a> Runner<'a> {
    pub fn new(found: Found<'a>, tool: Vec<OsString>) -> Self {
        Self { found, tool, session: None, told: HashSet::new() }
    }

    /// Starts the worker, so that its driver loads while the program works.
    pub fn start(&mut self) -> Result<&mut Session> {
        let job = Job::Rerun { device: self.found.device.position };
        let session = self
            .session
            .take()
            .map_or_else(|| self.found.supervisor.start(&job, &self.tool), Ok)?;
        Ok(self.session.insert(session))
    }

    /// A step may take `further` beyond the usual timeout.
    pub fn ask(
        &mut self,
        rerun: &Rerun,
        recipe: &Recipe,
        further: Duration,
    ) -> Result<Result<Judgement, Loss>> {
        let recipe = self.told.insert(rerun.code).then(|| recipe.clone());
        let (timeout, session) =
            (self.found.supervisor.timeout.saturating_add(further), self.start()?);
        session.send(&Rerun { recipe, ..rerun.clone() })?;
        let (mut answer, mut was_experiment) = (Err("gave no answer".to_owned()), false);
        let how = session.listen(timeout, &mut |message| match message {
            Message::Judged(judgement) => answer = Ok(judgement),
            Message::Experimenting => was_experiment = true,
            Message::Failed(error) => answer = Err(format!("failed: {error}")),
            _ => {}
        });
        let words = match answer {
            Ok(judgement) if how.is_ok() => return Ok(Ok(judgement)),
            other => other.err().unwrap_or_default(),
        };
        self.told.clear();
        let fault = self.session.take().and_then(|session| session.end(how.err()).fault);
        let is_hang = fault.as_ref().is_some_and(|it| it.is_hang());
        Ok(Err(Loss { words: fault.map_or(words, |it| it.to_string()), is_hang, was_experiment }))
    }

    /// Lets the worker end by itself, so that its tool can write a report.
    pub fn finish(self) {
        if let Some(mut session) = self.session {
            session.hang_up();
            session.wait_for_exit(self.found.supervisor.timeout);
        }
    }
}
