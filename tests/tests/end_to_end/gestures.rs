//! What takes a real mouse, keyboard or screen size.

use std::path::Path;

use headless_chrome::protocol::cdp::Emulation::SetDeviceMetricsOverride;
use headless_chrome::protocol::cdp::Input::{DispatchDragEvent, DispatchMouseEvent};
use serde_json::{from_value, json};

use crate::browser::Page;

pub(crate) const PHONE: [u32; 2] = [360, 740];
pub(crate) const PROJECTOR: [u32; 2] = [1280, 720];

impl Page {
    pub(crate) fn resize(&self, [width, height]: [u32; 2]) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.tab
            .call_method::<SetDeviceMetricsOverride>(from_value(screen).unwrap())
            .unwrap();
    }

    /// Waits until all of the first such element is on the screen.
    #[track_caller]
    pub(crate) fn assert_in_view(&self, selector: &str) {
        self.until(&format!(
            "(({{ top, bottom, height }}) => height > 0 && top >= -1 && bottom <= innerHeight + 1)(document.querySelector({selector:?}).getBoundingClientRect())"
        ));
    }

    /// Waits until the page says this.
    #[track_caller]
    pub(crate) fn assert_says(&self, words: &str) {
        self.until(&format!("document.body.innerText.includes({words:?})"));
    }

    pub(crate) fn use_menu(&self, title: &str) {
        self.run(&format!("[...document.querySelectorAll('header nav a')].find(link => link.innerText == {title:?}).click()"));
        self.until(&format!("document.title.startsWith({title:?})"));
    }

    fn middle_of(&self, selector: &str) -> [f64; 2] {
        self.tab.wait_for_element(selector).unwrap();
        let middle = self.run(&format!(
            "const element = document.querySelector({selector:?}); element.scrollIntoView({{ block: 'center' }});
             const {{ x, y, width, height }} = element.getBoundingClientRect(); JSON.stringify([x + width / 2, y + height / 2])"
        ));
        serde_json::from_str(middle.as_str().unwrap()).unwrap()
    }

    /// With the mouse, so many times in one place.
    pub(crate) fn press(&self, selector: &str, clicks: u32) {
        let [x, y] = self.middle_of(selector);
        for count in 1..=clicks {
            for kind in ["mousePressed", "mouseReleased"] {
                let event =
                    json!({ "type": kind, "x": x, "y": y, "button": "left", "clickCount": count });
                self.tab
                    .call_method::<DispatchMouseEvent>(from_value(event).unwrap())
                    .unwrap();
            }
            self.run("new Promise(requestAnimationFrame)");
        }
    }

    /// As from a file manager, so it can be a folder.
    pub(crate) fn drop_on(&self, selector: &str, path: &Path) {
        let [x, y] = self.middle_of(selector);
        for kind in ["dragEnter", "dragOver", "drop"] {
            let data = json!({ "items": [], "files": [path], "dragOperationsMask": 1 });
            let event = json!({ "type": kind, "x": x, "y": y, "data": data });
            self.tab
                .call_method::<DispatchDragEvent>(from_value(event).unwrap())
                .unwrap();
        }
    }

    pub(crate) fn keys(&self, keys: &[&str]) {
        for key in keys {
            self.tab.press_key(key).unwrap();
        }
    }
}
