//! Drives headless Chromium through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::prelude::*;
use serde_json::{Value, json};

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    last_id: u64,
    _home: tempfile::TempDir,
}

impl Browser {
    /// `None` if the machine has no such browser.
    pub fn open(page: &Path) -> Option<Self> {
        let names =
            ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
        let runs = |name: &&str| {
            Command::new(name).arg("--version").output().is_ok_and(|ran| ran.status.success())
        };
        let (program, home) = (names.into_iter().find(runs)?, tempfile::tempdir().unwrap());
        // The protocol uses descriptors 3 and 4. `timeout` ends a page that hangs.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec timeout 300 "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh", program])
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe"])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .arg(format!("--user-data-dir={}", home.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, last_id: 0, _home: home };

        let target =
            browser.call("Target.createTarget", json!({ "url": "about:blank" }))["targetId"].take();
        let mut attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target, "flatten": true }));
        browser.session = Some(attached["sessionId"].take());
        let screen =
            json!({ "width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        browser.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        while browser.evaluate("location.protocol + document.readyState") != "file:complete" {}
        Some(browser)
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        for message in (&mut self.replies).split(0) {
            let mut reply: Value = serde_json::from_slice(&message.unwrap()).unwrap();
            if reply["id"] == self.last_id {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
        panic!("the browser ended during {method}");
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        let mut outcome =
            self.call("Runtime.evaluate", json!({ "expression": script, "returnByValue": true }));
        assert!(outcome["exceptionDetails"].is_null(), "{script}: {outcome}");
        outcome["result"]["value"].take()
    }

    /// Sends a mouse event at a place in an element, given as parts of its width and height.
    pub fn mouse(&mut self, selector: &str, [x, y]: [f64; 2], mut event: Value) {
        let area = self.evaluate(&format!(
            "document.querySelector({selector:?}).getBoundingClientRect().toJSON()"
        ));
        let number = |name: &str| area[name].as_f64().unwrap();
        event["x"] = json!(number("x") + x * number("width"));
        event["y"] = json!(number("y") + y * number("height"));
        self.call("Input.dispatchMouseEvent", event);
    }

    pub fn click(&mut self, selector: &str) {
        for step in ["mousePressed", "mouseReleased"] {
            self.mouse(
                selector,
                [0.5; 2],
                json!({ "type": step, "button": "left", "clickCount": 1 }),
            );
        }
    }

    /// A PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        BASE64_STANDARD
            .decode(self.call("Page.captureScreenshot", json!({}))["data"].as_str().unwrap())
            .unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // The browser ends when its pipe closes.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}
