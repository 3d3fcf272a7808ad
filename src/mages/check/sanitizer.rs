//! Reads the reports of GCC's and Clang's sanitizers out of a server's output.

use super::failure::Finding;
use super::record::{Entry, shorten};

/// Which reports a sanitizer writes. The server is held up meanwhile, which can look like a fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reports {
    All,
    /// None of ThreadSanitizer's. The others' are one line, or end the server.
    Quick,
}

/// The variables that hold the checker's settings. The user's own are appended, so they win.
///
/// The statement doesn't ask a server to free memory or join threads before it ends. An abort makes
/// a fatal report end the server as any other crash does. The handlers give each crash a report.
pub fn environment(reports: Reports) -> [(&'static str, String); 2] {
    let both = "handle_abort=1:handle_sigill=1:stack_trace_format='#%n %f %S %m'";
    let report_bugs = u8::from(reports == Reports::All);
    [
        ("ASAN_OPTIONS", "abort_on_error=1:detect_leaks=0"),
        (
            "TSAN_OPTIONS",
            &format!("atexit_sleep_ms=0:report_thread_leaks=0:report_bugs={report_bugs}"),
        ),
    ]
    .map(|(name, own)| (name, format!("{both}:{own}:{}", std::env::var(name).unwrap_or_default())))
}

/// The function and the `FILE:LINE` of a stack frame, if it is in the server's own source.
///
/// Clang links its runtime into the server, so the file that holds the code is not enough to tell.
/// That runtime's frames have no source line, or one under `compiler-rt`.
fn own_frame(line: &str) -> Option<(&str, String)> {
    let is_shared_library = line.rsplit('/').next()?.split('.').any(|part| part == "so");
    let foreign = ["libsanitizer/", "compiler-rt/", "/usr/include/", "/include/c++/"];
    let is_own = !is_shared_library && !foreign.iter().any(|folder| line.contains(folder));
    let place = line.split_whitespace().find_map(source_line).filter(|_| is_own)?;
    Some((line.split_whitespace().nth(1)?, place))
}

/// The tool and the kind of fault, if this line opens a report.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (_, rest) = line.split_once("==ERROR: ").or_else(|| line.split_once("WARNING: "))?;
    let (tool, rest) = rest.split_once(": ").filter(|(tool, _)| tool.ends_with("Sanitizer"))?;
    let end = [" on ", " (pid", ":"].iter().filter_map(|mark| rest.find(mark)).min();
    Some((tool, &rest[..end.unwrap_or(rest.len())]))
}

fn is_last_line(line: &str) -> bool {
    line.starts_with("SUMMARY: ")
}

/// Whether a report has begun and not ended. Looking up its source lines can take seconds.
pub fn is_writing(entries: &[Entry]) -> bool {
    let mut since_last_report = entries.iter().rev().take_while(|e| !is_last_line(&e.text));
    since_last_report.any(|entry| heading(&entry.text).is_some())
}

/// The `FILE:LINE` that a word such as `main.c:12` or `main.c:12:5` names.
fn source_line(word: &str) -> Option<String> {
    let mut parts = word.split(':');
    Some(format!("{}:{}", parts.next()?, parts.next()?.parse::<u32>().ok()?))
}

/// One finding for each report.
pub fn findings(entries: &[Entry], sent: &[String]) -> Vec<Finding> {
    let lines: Vec<_> = entries.iter().map(|entry| entry.text.trim()).collect();
    let reports = lines.iter().enumerate().filter_map(|(index, line)| {
        if let Some((place, kind)) = line.split_once(": runtime error: ") {
            let tool = "UndefinedBehaviorSanitizer";
            return Some(finding(tool, kind, source_line(place), vec![shorten(line)]));
        }
        let (tool, kind) = heading(line)?;
        let (mut came, mut place) = (vec![format!("{tool}: {kind}")], None);
        // Each stack is shown as its title and the first frame that is the server's own.
        let mut title = None;
        for &line in lines[index + 1..].iter().take_while(|line| !is_last_line(line)) {
            if !line.starts_with('#') {
                title = Some(line);
            } else if let Some((function, at)) = own_frame(line)
                && (title.is_some() || place.is_none())
            {
                came.extend(title.take().map(shorten));
                came.push(shorten(&format!("  in {function} {at}")));
                place.get_or_insert(at);
            }
            if came.len() >= 5 {
                break;
            }
        }
        Some(finding(tool, kind, place, came))
    });
    reports.map(|report| Finding { sent: sent.into(), ..report }).collect()
}

fn finding(tool: &str, kind: &str, place: Option<String>, came: Vec<String>) -> Finding {
    let at = place.as_ref().map(|place| format!(" at {place}")).unwrap_or_default();
    // One missing lock races on many lines, and two tools may report one line under two names.
    let file_and_line = place.as_deref().and_then(|place| place.rsplit('/').next());
    let group = file_and_line.filter(|_| kind != "data race").unwrap_or(kind);
    Finding {
        expected: "no report from a sanitizer".into(),
        came,
        cause: Some(format!("{tool}: {}{}", shorten(kind), shorten(&at))),
        hint: place.is_none().then_some("build with -g, and the report will name the source line"),
        group: Some(group.into()),
        is_report: true,
        certain: true,
        ..Finding::default()
    }
}
