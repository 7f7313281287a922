//! Which files are the user's.

use std::cell::Cell;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// The names that interactive interpreters give to what is typed. Other `<names>` are generated code.
const TYPED_IN: [&str; 3] = ["<stdin", "<python-input-", "<ipython-input-"];

pub struct Filter {
    directory: PathBuf,
    libraries: Vec<PathBuf>,
    own_folder: PathBuf,
    include: Vec<Inclusion>,
    exclude: Patterns,
}

struct Inclusion {
    typed: String,
    patterns: Patterns,
    has_matched: Cell<bool>,
}

impl Inclusion {
    /// Whether it is the other, or the other as a whole path, which `adb record` adds for children in other folders.
    fn restates(&self, other: &Self) -> bool {
        let folder = self.typed.strip_suffix(&other.typed);
        folder.is_some_and(|folder| folder.is_empty() || (folder.starts_with('/') && folder.ends_with('/')))
    }
}

impl Filter {
    pub fn new(
        directory: PathBuf,
        libraries: Vec<PathBuf>,
        own_folder: PathBuf,
        include: &[String],
        exclude: &[String],
    ) -> Result<Self, globset::Error> {
        let inclusion = |typed: &String| {
            let patterns = Patterns::new(std::slice::from_ref(typed), &directory)?;
            Ok(Inclusion { typed: typed.clone(), patterns, has_matched: Cell::new(false) })
        };
        let include = include.iter().map(inclusion).collect::<Result<_, _>>()?;
        let exclude = Patterns::new(exclude, &directory)?;
        Ok(Self { directory, libraries, own_folder, include, exclude })
    }

    /// A code object's file name as an absolute path, taken from where the recording started.
    pub fn locate(&self, file_name: &str) -> PathBuf {
        if file_name.starts_with('<') { file_name.into() } else { normalize(&self.directory.join(file_name)) }
    }

    pub fn is_user_file(&self, file_name: &str) -> bool {
        if file_name.starts_with('<') {
            return TYPED_IN.iter().any(|prefix| file_name.starts_with(prefix));
        }
        let path = self.locate(file_name);
        if path.starts_with(&self.own_folder) {
            return false;
        }
        let in_library = self.within_library(&path);
        // A name is not matched against the folders above the project or the library.
        let relative = in_library.or_else(|| path.strip_prefix(&self.directory).ok()).unwrap_or(&path);
        let matches = |patterns: &Patterns| patterns.paths.is_match(&path) || patterns.names.is_match(relative);
        let mut is_included = in_library.is_none();
        for inclusion in self.include.iter().filter(|inclusion| matches(&inclusion.patterns)) {
            inclusion.has_matched.set(true);
            is_included = true;
        }
        is_included && !matches(&self.exclude)
    }

    /// The patterns to include that no file has matched.
    pub fn unmatched(&self) -> impl Iterator<Item = &str> {
        let unmatched = self.include.iter().enumerate().filter(|&(index, inclusion)| {
            !self.include[..index].iter().any(|earlier| inclusion.restates(earlier))
                && !self.include.iter().any(|other| other.restates(inclusion) && other.has_matched.get())
        });
        unmatched.map(|(_, inclusion)| inclusion.typed.as_str())
    }

    fn within_library<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let is_library = |folder: &&Path| {
            folder.ends_with("site-packages")
                || folder.ends_with("dist-packages")
                || self.libraries.iter().any(|known| known == folder)
        };
        path.strip_prefix(path.ancestors().find(is_library)?).ok()
    }
}

/// What the user typed, read in each way that it can be meant: as a path, a glob or a module's name.
struct Patterns {
    paths: GlobSet,
    names: GlobSet,
}

impl Patterns {
    fn new(patterns: &[String], directory: &Path) -> Result<Self, globset::Error> {
        let (mut paths, mut names) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        let add = |set: &mut GlobSetBuilder, glob: &str| {
            for glob in [glob.to_owned(), format!("{glob}/**")] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
            Ok(())
        };
        let literal_directory = PathBuf::from(globset::escape(&directory.to_string_lossy()));
        for pattern in patterns {
            add(&mut paths, &globset::escape(&normalize(&directory.join(pattern)).to_string_lossy()))?;
            add(&mut paths, &normalize(&literal_directory.join(pattern)).to_string_lossy())?;
            let name = pattern.trim_end_matches('/');
            if !name.starts_with(['/', '.']) {
                let module = name.replace('.', "/");
                for glob in [format!("**/{name}"), format!("**/{module}"), format!("**/{module}.py")] {
                    add(&mut names, &glob)?;
                }
            }
        }
        Ok(Self { paths: paths.build()?, names: names.build()? })
    }
}

/// Resolves `.` and `..` without asking the file system, which the program's threads must not wait for.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            component => normal.push(component),
        }
    }
    normal
}
