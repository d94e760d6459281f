//! A browser tab's resident memory, by Linux's account.

use std::fs;

use crate::browser::Page;

pub(crate) const PEAK: &str = "VmHWM:";
pub(crate) const NOW: &str = "VmRSS:";

/// In megabytes, of the largest tab. The page and its worker share one.
pub(crate) fn of_tab(page: &Page, field: &str) -> u64 {
    let browser = page.browser.get_process_id().unwrap();
    let browser = fs::read_to_string(format!("/proc/{browser}/stat")).unwrap();
    let group = |stat: &str| Some(stat.rsplit_once(')')?.1.split(' ').nth(3)?.to_owned());
    let kilobytes = |process: fs::DirEntry| {
        let read = |name| fs::read_to_string(process.path().join(name)).ok();
        let is_a_tab = group(&read("stat")?) == group(&browser)
            && read("cmdline")?.contains("--type=renderer");
        let status = read("status").filter(|_| is_a_tab)?;
        let value = status.split_once(field)?.1.split_whitespace().next()?;
        value.parse::<u64>().ok()
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    processes.filter_map(kilobytes).max().unwrap() / 1000
}
