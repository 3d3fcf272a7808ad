//! The user's arguments for `cargo test`.

/// Those before `--`, and those from there on, which are for the test programs.
pub struct Arguments {
    pub for_cargo: Vec<String>,
    pub for_tests: Vec<String>,
}

impl Arguments {
    pub fn new(mut all: Vec<String>) -> Self {
        let for_tests = all.split_off(all.iter().take_while(|a| *a != "--").count());
        Self { for_cargo: all, for_tests }
    }

    pub fn has(&self, flags: &[&str]) -> bool {
        self.for_cargo.iter().any(|argument| is_one_of(argument, flags))
    }

    pub fn values(&self, flags: &[&str]) -> Vec<String> {
        take_values(&mut self.for_cargo.clone(), flags)
    }

    pub fn take(&mut self, flags: &[&str]) -> Vec<String> {
        take_values(&mut self.for_cargo, flags)
    }
}

fn is_one_of(argument: &str, flags: &[&str]) -> bool {
    flags.contains(&argument.split('=').next().unwrap_or_default())
}

/// Removes each `FLAG VALUE` and `FLAG=VALUE`, and returns the values.
pub fn take_values(arguments: &mut Vec<String>, flags: &[&str]) -> Vec<String> {
    let mut values = Vec::new();
    while let Some(index) = arguments.iter().position(|argument| is_one_of(argument, flags)) {
        let joined = arguments.remove(index).split_once('=').map(|(_, value)| value.into());
        values
            .extend(joined.or_else(|| (index < arguments.len()).then(|| arguments.remove(index))));
    }
    values
}
