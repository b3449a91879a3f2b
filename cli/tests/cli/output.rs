//! `-o` leaves a whole file or the old one.

use crate::*;
use pretty_assertions::assert_eq;

#[test]
fn the_output_may_be_the_input() {
    let folder = Folder::new();
    let optimized = folder.run("opt -O good.spv -o -").exits(0).out;
    folder.run("opt -O good.spv -o good.spv").succeeds_silently();
    assert_eq!(folder.read("good.spv"), optimized);
    folder.run("dis good.spv -o good.spv").succeeds_silently();
    folder.run("as good.spv -o good.spv").succeeds_silently();
    folder.run("val good.spv").succeeds_silently();
}

#[test]
fn an_invalid_input_leaves_the_output_alone() {
    let folder = Folder::new();
    folder.write("cut.spv", &binary(SHADER)[..32]);
    folder.write("kept", "old");
    for command in ["opt bad.spv", "as good.spv", "dis cut.spv", "cfg cut.spv"] {
        folder.run(&format!("{command} -o kept")).exits(1);
        folder.run(&format!("{command} -o new")).exits(1);
        assert_eq!((folder.read("kept"), folder.path("new").exists()), (b"old".to_vec(), false));
    }
}

#[test]
fn a_place_that_cannot_be_written_is_named() {
    let folder = Folder::new();
    folder.run("as good.spvasm -o absent/out.spv").exits(2).complains("cannot write absent/out.spv");
    folder.run("as good.spvasm -o .").exits(2).complains("cannot write .");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_halfway_leaves_no_trace() {
    let folder = Folder::new();
    let names = || fs::read_dir(&folder.0).unwrap().count();
    let before = names();
    for output in ["good.spv", "new.spv"] {
        let script = format!("trap '' XFSZ; ulimit -f 1; $SPIREA dis good.spv -o {output}");
        folder.shell(&script).exits(2).complains(&format!("cannot write {output}"));
    }
    assert_eq!((folder.read("good.spv"), names()), (binary(SHADER), before));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_is_a_failure() {
    let folder = Folder::new();
    folder.run("as good.spvasm -o /dev/full").exits(2).complains("cannot write /dev/full");
    for command in ["as good.spvasm -o -", "dis good.spv", "val --format json good.spv"] {
        folder.shell(&format!("$SPIREA {command} > /dev/full")).exits(2).complains("standard output");
    }
}

#[cfg(unix)]
#[test]
fn devices_and_open_files_are_written_not_replaced() {
    let folder = Folder::new();
    folder.shell("$SPIREA as good.spvasm -o /dev/null; test -c /dev/null").succeeds_silently();
    assert_eq!(folder.run("as good.spvasm -o /dev/stdout").exits(0).out, binary(SHADER));
    folder
        .shell(": > held; exec 3< held; $SPIREA as good.spvasm -o /dev/stdout > held; cmp - good.spv <&3")
        .succeeds_silently();
    folder
        .shell("mkfifo pipe; $SPIREA as good.spvasm -o pipe & cmp pipe good.spv; wait; test -p pipe")
        .succeeds_silently();
}

#[cfg(unix)]
#[test]
fn links_stay_links() {
    let folder = Folder::new();
    folder
        .shell("mkdir a; ln -s ../bad.spv a/old; ln -s a/old twice; ln -s made a/new; ln -s self self")
        .succeeds_silently();
    for (link, file) in [("twice", "bad.spv"), ("a/new", "a/made")] {
        folder.run(&format!("as good.spvasm -o {link}")).succeeds_silently();
        assert_eq!((folder.path(link).is_symlink(), folder.read(file)), (true, binary(SHADER)));
    }
    folder.run("as good.spvasm -o self").exits(2).complains("cannot write self");
}

#[cfg(unix)]
#[test]
fn permissions_are_kept_and_obeyed() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    folder
        .shell("umask 027; chmod 604 bad.spv; $SPIREA as good.spvasm; $SPIREA as good.spvasm -o bad.spv")
        .succeeds_silently();
    assert_eq!((mode("out.spv"), mode("bad.spv")), (0o640, 0o604));

    folder.shell("printf old > locked; chmod 444 locked").succeeds_silently();
    let is_superuser = fs::File::options().write(true).open(folder.path("locked")).is_ok();
    let expected = if is_superuser { (0, binary(SHADER), 0o444) } else { (2, b"old".to_vec(), 0o444) };
    assert_eq!((folder.run("as good.spvasm -o locked").status, folder.read("locked"), mode("locked")), expected);
}
