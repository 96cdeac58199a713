use super::{visible, without_invisible};

#[track_caller]
fn assert_shown(pairs: &[(&str, &str)]) {
    for (source, shown) in pairs {
        assert_eq!(visible(source), *shown, "{source:?}");
        assert_eq!(visible(shown), *shown, "{shown:?} a second time");
    }
}

#[test]
fn what_is_shown_is_left_as_written() {
    assert_shown(
        &[
            "# Title\n\n- [x] `Vec<String>` and Box<dyn Error>\n\n[docs](https://example.com/a?b=1&c=2) &amp; &#65;",
            "`<!-- span -->` and `&#x200b;`\n\n```html\n<!-- fenced -->\n[a]: b\n```\n\n    <!-- indented -->\n",
            "Shown: \\<!-- escaped --> and <!-- no end",
            "<details open><summary>More</summary>\n\nText<br/>\n</details>",
            "Cited[^1] <https://example.com> ![](a.png)\n\n[^1]: The note\n",
            "| a | b |\n|---|---|\n| 1 |\n| 1 | 2 |\n",
        ]
        .map(|text| (text, text)),
    );
}

#[test]
fn line_ends_and_the_byte_order_mark_are_normalised() {
    assert_shown(&[("\u{feff}a\r\nb\rc\n", "a\nb\nc\n")]);
}

#[test]
fn comments_and_declarations_are_dropped() {
    assert_shown(&[
        ("a <!-- x --> b", "a  b"),
        ("a\n<!--\nx\n\n```\nx\n-->\nb", "a\n\nb"),
        ("> <!-- x\n> x -->\n> b", "> \n> b"),
        ("a\n\n<!-- x\n\nx", "a\n\n"),
        ("- <!-- x\n\nx", "- "),
        ("<div><!-- x\n\nx\n\n<!-- x -->b", "<div>b"),
        ("<div>\n`<!-- x -->`\n</div>", "<div>\n``\n</div>"),
        ("a<?x x?><![CDATA[x]]><!X x>b", "ab"),
        ("<?x\n\nx ?>\nb", "\nb"),
    ]);
}

#[test]
fn attributes_and_undrawn_elements_are_dropped() {
    assert_shown(&[
        (r#"<img alt="x > x" src="a.png" title='x'>"#, r#"<img src="a.png">"#),
        ("a <x x x x> b", "a  b"),
        ("> <p\n> title=x>a", "> <p>a"),
        ("<div title=\"x\n\nx", ""),
        ("a <template>x</template>", "a <template></template>"),
    ]);
}

#[test]
fn definitions_titles_and_alternative_text_are_dropped() {
    assert_shown(&[
        ("[//]: # (x)\na", "\na"),
        ("- [x]: <> 'x\n  x'\n- a", "- \n  \n- a"),
        ("[a][x] [b][] [b]\n\n[x]: /1 'x'\n[x]: /x\n[b]: /2", "[a](/1) [b](/2) [b](/2)\n\n\n\n"),
        ("[*a*](/1 \"x\") ![x](a.png) [](/x)", "[*a*](/1) ![](a.png) "),
        ("a\n\n[^1]: x\n", "a\n\n\n"),
        ("```sh x x\na\n```", "```sh\na\n```"),
        ("| a |\n|---|\n| b | x |\n", "| a |\n|---|\n| b |\n"),
    ]);
}

#[test]
fn invisible_characters_are_dropped_however_they_are_written() {
    assert_shown(&[
        ("a\u{200b}\u{202e}\u{e0078}\u{ad}\u{1b}b\u{200d}c\u{fe0f}", "abc"),
        ("a&#x200B;&#917624;&ZeroWidthSpace;&zwj;b", "ab"),
        ("<p>a&#0000008203b</p>", "<p>ab</p>"),
        ("😀\u{fe0f}\u{fe01}\u{e0100} 🏴\u{e0078}\u{e007f}", "😀 🏴"),
    ]);
}

#[test]
fn emoji_and_joining_scripts_keep_what_shapes_them() {
    let scotland = "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}";
    for text in ["👩🏽\u{200d}💻", "❤\u{fe0f}\u{200d}🔥", "1\u{fe0f}\u{20e3}", "می\u{200c}روم", "क्\u{200d}ष", scotland]
    {
        assert_eq!(without_invisible(text), text);
    }
}

#[test]
fn removal_assembles_nothing_hidden() {
    assert_shown(&[
        ("a <!<!-- x -->-- b -->", "a &lt;!-- b -->"),
        ("<\u{200b}!-- a -->", "&lt;!-- a -->"),
        ("[a]\u{200b}: b", "&#91;a]: b"),
        ("&#<!-- x -->x200b;", "&amp;#x200b;"),
        ("`\u{200b}``a b", "````\n```a b\n````\n"),
    ]);
}

#[test]
fn removal_reveals_nothing() {
    assert_shown(&[
        ("<!-- x --\u{200b}> x -->a", "a"),
        ("\u{200b}```\n<!-- x -->\na", "```\n\na"),
        ("\u{200b}    <!-- x -->a", "    a"),
    ]);
}

#[test]
fn what_a_diagram_does_not_draw_is_dropped() {
    assert_shown(&[
        ("```mermaid\ngraph TD\n  %% x\n  A --> B %% x\n```", "```mermaid\ngraph TD\n\n  A --> B \n```"),
        ("> ~~~Mermaid\n> %%{init: {\n> 'x': 1}}%%\n> pie\n> ~~~", "> ~~~Mermaid\n> \n> \n> pie\n> ~~~"),
        ("```mermaid\n---\nx: x\n---\npie\n```", "```mermaid\n\n\n\npie\n```"),
        ("```mermaid\npie\naccTitle: x\naccDescr {\nx\n}\n```", "```mermaid\npie\n\n\n\n\n```"),
        ("```mermaid\ngraph\nA; click A x \"x\"\nstyle A fill:#f9f\n```", "```mermaid\ngraph\nA\n\n```"),
        ("```mermaid\nsequenceDiagram\nA->>B: a#59; # x\n```", "```mermaid\nsequenceDiagram\nA->>B: a#59; \n```"),
        (
            "```geojson\n{\"type\": \"Point\", \"x\": [1.5, \"x x\"]}\n```",
            "```geojson\n{\"type\": \"Point\", \"\": [1.5, \"\"]}\n```",
        ),
        ("```stl\nsolid x\nvertex 0 -1 2e3\n```", "```stl\nsolid \nvertex 0 -1 2e3\n```"),
        ("<pre lang=\"mermaid\">\npie %% x\n</pre>", "<pre></pre>"),
        ("<pre lang=math>\nx", "<pre>"),
    ]);
}

#[test]
fn a_diagram_whose_labels_may_not_show_is_left_out() {
    let styles = ["opacity:0", "color:transparent", "fill:#fff,color:#fefefe", "fill:#333", "font-size:0px"];
    for line in styles.map(|style| format!("style A {style}")).iter().chain([&"B[<b hidden>x</b>]".to_owned()]) {
        let source = format!("```mermaid\ngraph\nA[x]\n{line}\n```");
        assert_shown(&[(&source, "```mermaid\n(left out, since it may hide text)\n\n\n```")]);
    }
}

#[test]
fn comments_and_phantoms_in_maths_are_dropped() {
    assert_shown(&[
        (r"$a\phantom{x{x}}b$ and $`a\hphantom {x}`$", "$ab$ and $`a`$"),
        (r"$a&#92;vphantom{x}$", "$a$"),
        (r"$a % x$, $50\% x$ and $`5\% a % x`$", r"$a %$, $50\%$ and $`5\% a %`$"),
        ("$$\na % x\nb\n$$", "$$\na %\nb\n$$"),
        ("- ```math\n  a % x\n  \\phantom{x\n  x}b\n  ```", "- ```math\n  a %\n  \n  b\n  ```"),
        ("<p>$a % x$</p>", "<p>$a %$</p>"),
    ]);
}

#[test]
fn a_formula_that_may_not_show_its_text_is_left_out() {
    let formulas = [
        r"\color{white}{x}",
        r"\textcolor{#0d1117}{x}",
        r"\color{#ff000000}x",
        r"\color[RGB]{255,255,255}x",
        r"\style{display:none}{x}",
        r"\rlap{x}",
        r"\hspace{-99em}x",
        r"\kern999em x",
        r"\def\a{x}",
        r"\Tiny x",
        r"\phantom x",
    ];
    for formula in formulas {
        assert_shown(&[(&format!("a ${formula}$ b"), r"a $\text{left out, since it may hide text}$ b")]);
    }
}

#[test]
fn plain_diagrams_and_maths_and_other_dollars_are_left_as_written() {
    assert_shown(
        &[
            "```mermaid\ngraph TD\n  link --> B[50% of #1<br/>b]\n```",
            "```text\n%% a\n$a % b$\n```\n\n`$a % b$`",
            r"$\color{red}{a} \frac{1}{2}\hspace{1em}\left(b\right)$ is 10% of $c$",
            "It costs $5, or 10% less than $6. Use ${name%.txt}/${other} and $a % 2 or ${b}",
        ]
        .map(|text| (text, text)),
    );
}
