use std::fs;

use cl_profile::files::write_whole;
use cl_property_tests::programs::as_people_save_it;
use cl_runtime::profile::Format;
use cl_runtime::{Profile, Report};

use crate::Run;
use crate::exports::text;

#[test]
fn a_profile_opens_however_it_was_saved() {
    let (profile, file) =
        (Run::new().kernels("größe", &[10]).profile(), tempfile::NamedTempFile::new().unwrap());
    for bytes in as_people_save_it(&text(&profile, Format::Json)) {
        fs::write(&file, bytes).unwrap();
        assert_eq!(Profile::open(&file).unwrap(), profile);
    }
}

#[test]
fn a_file_that_is_no_profile_says_what_it_is() {
    let profile = Run::new().kernels("k", &[10]).profile();
    let (json, file) = (text(&profile, Format::Json), tempfile::NamedTempFile::new().unwrap());
    for (contents, problem) in [
        (String::new(), "it is empty"),
        (json[..json.len() / 2].to_owned(), "cut off"),
        (json.replace("\"format\":1", "\"format\":2"), "format 2 is newer"),
        (json.replace("\"spans\":[[0,", "\"spans\":[[9,"), "span 0 names a track"),
        (json.replace("\"count\":1", "\"count\":-1"), "line 1"),
        (json.replace("\"timed\":1", "\"timed\":2"), "`timed` is above `count` for k: 2 of 1"),
        (
            serde_json::to_string(&Report::default()).unwrap(),
            "it is a device report, not a profile",
        ),
        (text(&profile, Format::ChromeTrace), "timeline for Perfetto"),
        (text(&profile, Format::Csv), "it is not a profile"),
    ] {
        fs::write(&file, contents).unwrap();
        let message = Profile::open(&file).unwrap_err().to_string();
        assert!(
            message.contains(problem) && message.contains(file.path().to_str().unwrap()),
            "{message}"
        );
    }
    file.as_file().set_len(257 << 20).unwrap();
    assert!(Profile::open(&file).unwrap_err().to_string().contains("limit of 256 MiB"));
}

#[test]
fn a_failed_write_is_an_error_and_leaves_the_earlier_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("profile.json");
    fs::write(&path, "earlier").unwrap();
    let failed = write_whole(&path, |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert!(failed.unwrap_err().to_string().contains("profile.json: cannot write it"));
    assert_eq!(fs::read_to_string(&path).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let full = cfg!(target_os = "linux").then_some("/dev/full".as_ref());
    for unwritable in [folder.path(), &folder.path().join("no/such")].into_iter().chain(full) {
        assert!(Profile::default().save(unwritable, Format::Json).is_err(), "{unwritable:?}");
    }
}

#[cfg(unix)]
#[test]
fn saving_follows_a_link_and_keeps_the_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link"));
    fs::write(&target, "").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, &link).unwrap();
    Profile::default().save(&link, Format::Table).unwrap();
    assert_eq!(fs::read_to_string(&target).unwrap(), "No commands were recorded.\n");
    assert_eq!(fs::metadata(&target).unwrap().permissions().mode() & 0o777, 0o640);
}
