use super::*;

#[test]
fn images_and_links_are_found_in_markdown_and_html_but_not_in_code() {
    let texts = [
        "[![](https://a.test/1)](https://a.test/1) <IMG width=3 data-src=x SRC='https://a.test/2?a&amp;b'>",
        "<p>\n<img\n src=https://a.test/3><a href=\"https://a.test/4\">log</a>\n</p>\n\n[log](https://a.test/5)",
        "See https://a.test/my_long_name.log. Not `![](https://a.test/6)`\n\n```\nhttps://a.test/7\n```\nhttps://a.test/3",
    ];

    let found: Vec<_> = distinct(texts.iter()).into_iter().map(|link| (link.url, link.is_image)).collect();

    let expected = [("1", true), ("2?a&b", true), ("3", true), ("4", false), ("5", false), ("my_long_name.log", false)];
    assert_eq!(found, expected.map(|(path, is_image)| (format!("https://a.test/{path}"), is_image)));
}

#[test]
fn a_file_is_named_by_what_it_holds() {
    let cases: [(&str, &[u8], Result<&str, UploadError>); 9] = [
        ("notes.txt", b"\x89PNG\r\n\x1a\n", Ok("1-image.png")),
        ("a", b"\xff\xd8\xff\xe0", Ok("1-image.jpg")),
        ("a", b"GIF89a", Ok("1-image.gif")),
        ("a", b"RIFF\0\0\0\0WEBP", Ok("1-image.webp")),
        ("Crash%20Report.LOG?x=a/b", "é".as_bytes(), Ok("1-crash-report.log")),
        ("..%2F..%2F.ssh%2Fkey.pub", b"text", Ok("1-ssh-key.pub")),
        ("shot.png", b"text", Ok("1-text.txt")),
        ("a.txt", b"\xff\xfea\0", Err(UploadError::Unreadable)),
        ("a.tar", b"a\0\0", Err(UploadError::Unreadable)),
    ];
    for (name, content, expected) in cases {
        assert_eq!(file_name(1, &format!("https://a.test/{name}"), content), expected.map(String::from), "{name}");
    }
}

#[test]
fn an_address_is_shown_without_its_signature() {
    assert_eq!(shown("https://a.test/1.png?jwt=secret"), "https://a.test/1.png");
}
