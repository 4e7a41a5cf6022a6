//! Why a root has no objects.

use holdfast_core::Problem;
use holdfast_source::File;

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub cause: Cause,
    pub problem: Problem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Broken,
    MissingRenderer,
    NeedsFetch,
    /// It takes values or access that only the cluster has.
    NeedsCluster,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    /// It has no place yet.
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        let problem = Problem {
            file: String::new(),
            line: None,
            message: message.into(),
        };
        Self { cause, problem }
    }

    pub(crate) fn broken(message: impl Into<String>) -> Self {
        Self::new(Cause::Broken, message)
    }

    /// A download that failed is no fault of the change if the cluster has credentials for it.
    pub(crate) fn for_want_of(mut self, credentials: bool) -> Self {
        if credentials && self.cause == Cause::Broken {
            self.cause = Cause::NeedsCluster;
            self.problem.message += "; only the cluster has its credentials";
        }
        self
    }

    /// Gives it a place, unless it has one.
    pub(crate) fn at(mut self, file: &str, line: Option<usize>) -> Self {
        if self.problem.file.is_empty() {
            (self.problem.file, self.problem.line) = (file.into(), line);
        }
        self
    }

    /// Places it on the file's first line that has the text.
    pub(crate) fn at_text(self, file: &File, text: &str) -> Self {
        let line = |content: &holdfast_source::Content| {
            let mut lines = (1..).zip(content.bytes.split(|&byte| byte == b'\n'));
            lines
                .find(|(_, line)| memchr::memmem::find(line, text.as_bytes()).is_some())
                .map(|(number, _)| number)
        };
        self.at(&file.name, file.content().ok().and_then(|it| line(it)))
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let cause = Cause::Broken;
        Self { cause, problem }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::broken(format!("cannot use a temporary folder: {error}"))
    }
}
