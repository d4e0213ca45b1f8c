# Each task is a page under /usr/share and its model-labelled truth: `rows` (CSS) matches one element
# per row, and each field is an XPath from that element.
development:
  - package: python3.11-doc
    path: doc/python3.11/html/py-modindex.html
    rows: "table.modindextable tr:has(code)"
    fields: {module: ".//code", about: "td[3]/em"}
  - package: python3.11-doc
    path: doc/python3.11/html/glossary.html
    rows: "dl.glossary > dt"
    fields: {term: ".", meaning: "following-sibling::dd[1]"}
  - package: python3.11-doc
    path: doc/python3.11/html/library/index.html
    rows: "li.toctree-l2"
    fields: {title: "a", link: "a/@href"}
  - package: postgresql-doc-15
    path: doc/postgresql-doc-15/html/errcodes-appendix.html
    rows: "table.table tr:has(code.symbol)"
    fields: {code: "td[1]", name: "td[2]"}
  - package: postgresql-doc-15
    path: doc/postgresql-doc-15/html/sql-commands.html
    rows: "dl.toc > dt"
    fields: {command: ".//a"}
  - package: postgresql-doc-15
    path: doc/postgresql-doc-15/html/datatype-numeric.html
    rows: "table.table tbody tr"
    fields: {name: "td[1]", size: "td[2]"}
  - package: postgresql-doc-15
    path: doc/postgresql-doc-15/html/runtime-config-wal.html
    rows: "dl.variablelist > dt"
    fields: {name: ".//code[@class='varname']", type: ".//code[@class='type']"}
  - package: sqlite3-doc
    path: doc/sqlite3/chronology.html
    rows: "center table tr:has(td)"
    fields: {date: "td[1]", version: "td[2]"}
  - package: sqlite3-doc
    path: doc/sqlite3/lang_corefunc.html
    rows: "div.fancy > dl > dt"
    fields: {call: ".", about: "following-sibling::dd[1]"}
  - package: sqlite3-doc
    path: doc/sqlite3/books.html
    rows: "tr:has(h2)"
    fields: {title: ".//h2", cover: ".//img/@src"}
  - package: sqlite3-doc
    path: doc/sqlite3/news.html
    rows: "body > h3"
    fields: {title: ".", text: "following-sibling::blockquote[1]"}
  - package: apache2-doc
    path: doc/apache2-doc/manual/en/mod/index.html
    rows: "div.section > dl > dt"
    fields: {module: ".", about: "following-sibling::dd[1]"}
  - package: apache2-doc
    path: doc/apache2-doc/manual/en/mod/core.html
    rows: "div.directive-section"
    fields: {name: "h2/span[1]", about: "table[@class='directive']//tr[1]/td", context: "table[@class='directive']//tr[th='Context:']/td"}
  - package: apache2-doc
    path: doc/apache2-doc/manual/en/mod/quickreference.html
    rows: "table.qref tr:not(:has(td.descr))"
    fields: {name: "td[1]/a", about: "following-sibling::tr[1]/td"}
  - package: libeigen3-doc
    path: doc/libeigen3-dev/html/annotated.html
    rows: "table.directory tr"
    fields: {name: "td[1]/*[self::a or self::b][last()]", about: "td[2]"}
  - package: libcommons-lang3-java-doc
    path: doc/libcommons-lang3-java/api/org/apache/commons/lang3/StringUtils.html
    rows: "section.method-details section.detail"
    fields: {name: "h3", returns: "div/span[@class='return-type']"}
  - package: libcommons-lang3-java-doc
    path: doc/libcommons-lang3-java/api/index.html
    rows: "div.col-first:not(.table-header)"
    fields: {package: ".", about: "following-sibling::div[1]"}
  - package: r-doc-html
    path: R/doc/manual/R-FAQ.html
    rows: "div.section > h3.section"
    fields: {question: ".", answer: "following-sibling::p[1]"}
  - package: nodejs-doc
    path: doc/nodejs/api/os.html
    rows: "section > table tr:has(td)"
    fields: {constant: "td[1]", about: "td[2]"}
  - package: python-django-doc
    path: doc/python-django-doc/html/releases/index.html
    rows: "li.toctree-l1"
    fields: {title: "a", link: "a/@href"}
  - package: tomcat10-docs
    path: tomcat10-docs/docs/config/http.html
    rows: "table.defaultTable tr:is(:has(code.attributeName), [id^=Attributes])"
    fields: {name: "td[1]", about: "td[2]"}
  - package: postfix-doc
    path: doc/postfix/html/postconf.5.html
    rows: "body > dl > dt"
    fields: {name: "b/a[1]"}
  - package: libghc-aeson-doc
    path: doc/libghc-aeson-doc/html/doc-index-All.html
    rows: "table tr:has(td.src)"
    fields: {name: "td[1]", modules: "td[2]"}
  - package: mkdocs-doc
    path: doc/mkdocs/html/about/release-notes.html
    rows: "div.col-md-9 > h2"
    fields: {version: "."}
  - package: graphviz-doc
    path: doc/graphviz/html/info/attrs.html
    rows: "body > table tr:has(a[name*='a:'])"
    fields: {name: "td[1]", used_by: "td[2]", type: "td[3]"}
  - package: libxml2-doc
    path: doc/libxml2/html/news.html
    rows: "td > h3"
    fields: {release: ".", changes: "following-sibling::ul[1]"}
  - package: libxml2-doc
    path: doc/libxml2/html/html/index.html
    rows: "h2 + ul > li"
    fields: {module: "a", link: "a/@href"}
  - package: ffmpeg-doc
    path: doc/ffmpeg/api/files.html
    rows: "table.directory tr"
    fields: {name: "td[1]/*[self::a or self::b][last()]", about: "td[2]"}
  - package: git-doc
    path: doc/git-doc/gitglossary.html
    rows: "div.sectionbody > div.dlist > dl > dt"
    fields: {term: ".", meaning: "following-sibling::dd[1]"}
  - package: libglib2.0-doc
    path: gtk-doc/html/gio/index.html
    rows: "dt:has(span.refentrytitle)"
    fields: {name: "span[1]", link: "span[1]/a/@href"}
  - package: libglib2.0-doc
    path: gtk-doc/html/glib/glib-Hash-Tables.html
    rows: "tr:has(td.function_name)"
    fields: {returns: "td[1]", name: "td[2]/a[1]"}
  - package: libglib2.0-doc
    path: gtk-doc/html/glib/glib-Hash-Tables.html
    rows: "tr:has(td.parameter_name)"
    fields: {name: "td[1]", about: "td[2]"}
  - package: zsh-doc
    path: doc/zsh-common/html/Concept-Index.html
    rows: "table.index-cp tr:has(td > a)"
    fields: {entry: "td[2]", section: "td[4]"}
  - package: debian-policy
    path: doc/debian-policy/policy.html/index.html
    rows: "li.toctree-l1"
    fields: {chapter: "a", link: "a/@href"}
  - package: debian-reference-en
    path: debian-reference/ch01.en.html
    rows: "div.chapter > div.toc > dl > dd > dl > dt"
    fields: {title: "."}
  - package: ant-doc
    path: doc/ant/manual/Tasks/copy.html
    rows: "table.attr tr:has(td)"
    fields: {name: "td[1]", about: "td[2]"}
  - package: ant-doc
    path: doc/ant/manual/tasklist.html
    rows: "ul.inlinelist > li"
    fields: {task: "a", link: "a/@href"}
  - package: haproxy-doc
    path: doc/haproxy/html/configuration.html
    rows: "div.keyword"
    fields: {keyword: "b/a[2]"}
  - package: freetype2-doc
    path: doc/libfreetype-dev/reference/ft2-base_interface.html
    rows: "article > h2:not(#synopsis)"
    fields: {name: ".", defined: "following-sibling::p[1]"}
  - package: freetype2-doc
    path: doc/libfreetype-dev/reference/ft2-base_interface.html
    rows: "table.fields tr"
    fields: {name: "td[1]", about: "td[2]"}
  - package: valgrind
    path: doc/valgrind/html/mc-manual.html
    rows: "dl.variablelist > dt"
    fields: {option: ".", about: "following-sibling::dd[1]"}
  - package: mutt
    path: doc/mutt/html/reference.html
    rows: "div.sect2:has(> div.literallayout)"
    fields: {name: ".//h3", kind: "div[@class='literallayout']"}
  - package: mutt
    path: doc/mutt/html/reference.html
    rows: "div.sect2 table.table tbody tr"
    fields: {function: "td[1]", about: "td[3]"}
  - package: ntpsec-doc
    path: doc/ntpsec-doc/html/refclock.html
    rows: "table.tableblock tr:has(a[href^=driver_])"
    fields: {name: "td[1]", driver: "td[3]"}
  - package: exim4-doc-html
    path: doc/exim4-doc-html/spec_html/ch-main_configuration.html
    rows: "table tr:has(> td:nth-child(4))"
    fields: {option: "td[1]", type: "td[3]"}
  - package: gettext-doc
    path: doc/gettext/gettext_toc.html
    rows: "div.contents > ul.toc > li"
    fields: {chapter: "a", link: "a/@href"}
  - package: doxygen-doc
    path: doc/doxygen/html/commands.html
    rows: "ul.multicol > li"
    fields: {command: "a", link: "a/@href"}
  - package: imagemagick-6-doc
    path: doc/imagemagick-6-common/html/www/api/MagickCore/annotated.html
    rows: "table.directory tr"
    fields: {name: "td[1]/a", link: "td[1]/a/@href"}
  - package: gnuplot-doc
    path: doc/gnuplot/htmldocs/index.html
    rows: "ul.ChildLinks > li"
    fields: {part: "a", link: "a/@href"}
  - package: bash-doc
    path: doc/bash/examples/INDEX.html
    rows: "tr:has(td + td)"
    fields: {path: "td[1]", about: "td[2]"}
  - package: bzip2-doc
    path: doc/bzip2/manual.html
    rows: "dt:has(> span.sect2)"
    fields: {title: ".//a", link: ".//a/@href"}
  - package: cmake-doc
    path: doc/cmake-data/html/manual/ctest.1.html
    rows: "dl.option > dt"
    fields: {option: ".", about: "following-sibling::dd[1]"}
  - package: debian-faq
    path: doc/debian/FAQ/pkg-basics.en.html
    rows: "dl.toc > dt"
    fields: {question: ".//a", link: ".//a/@href"}
  - package: docutils-doc
    path: doc/docutils-doc/HISTORY.html
    rows: "div.section > h1"
    fields: {release: "."}
  - package: junit4-doc
    path: doc/junit4/api/junit/framework/Assert.html
    rows: "tr[id^=i]"
    fields: {returns: "td[1]", name: ".//span[@class='memberNameLink']"}
  - package: junit4-doc
    path: doc/junit4/api/org/junit/package-summary.html
    rows: "table.typeSummary tr:has(td)"
    fields: {name: "th", about: "td"}
  - package: libfftw3-doc
    path: doc/libfftw3-dev/html/Library-Index.html
    rows: "table.index-fn tr:has(code)"
    fields: {name: ".//code", section: "td[4]"}
  - package: libgtk-3-doc
    path: gtk-doc/html/gtk3/GtkEntry.html
    rows: "tr:has(td.property_name)"
    fields: {type: "td[1]", name: "td[2]", flags: "td[3]"}
  - package: libtiff-doc
    path: doc/libtiff-doc/manual/functions/libtiff.html
    rows: "tbody tr:has(> td:first-child .c-func)"
    fields: {name: "td[1]", about: "td[2]"}
  - package: lua-lpeg-dev
    path: doc/lua-lpeg-dev/lpeg.html
    rows: "table tr:has(> td > a > code)"
    fields: {call: "td[1]", about: "td[2]"}
  - package: lua-socket-dev
    path: doc/lua-socket-dev/docs/tcp.html
    rows: "p.name"
    fields: {call: ".", about: "following-sibling::p[1]"}
  - package: maint-guide
    path: doc/maint-guide/html/dreq.en.html
    rows: "div.footnotes > div.footnote"
    fields: {note: "."}
  - package: privoxy
    path: doc/privoxy/faq/configuration.html
    rows: "div.SECT2"
    fields: {question: "h3", answer: "p[1]"}
  - package: python-flask-doc
    path: doc/python-flask-doc/html/changes.html
    rows: "div.body > section > section"
    fields: {version: "h2", released: "p[1]"}
  - package: python-flask-doc
    path: doc/python-flask-doc/html/config.html
    rows: "dl.py.data"
    fields: {name: "dt", about: "dd/p[1]"}
  - package: w3m
    path: doc/w3m/ja/MANUAL.html
    rows: "body > dl > dt"
    fields: {option: ".", about: "following-sibling::dd[1]"}
  - package: w3m
    path: doc/w3m/de/MANUAL.html
    rows: "body > table tr:has(td:nth-child(4))"
    fields: {function: "td[1]", about: "td[4]"}
  - package: libyaml-doc
    path: doc/libyaml-dev/html/annotated.html
    rows: "table.directory tr"
    fields: {name: ".//a[@class='el']", about: "td[2]"}
  - package: aptitude-doc-en
    path: doc/aptitude/html/en/ch02s05s05.html
    rows: "div.seglistitem"
    fields: {option: "div[1]/code"}
  - package: aptitude-doc-en
    path: doc/aptitude/html/en/ch02s05s01.html
    rows: "div.segmentedlist tbody tr"
    fields: {escape: "td[1]", name: "td[2]"}
  - package: dc
    path: doc/dc/dc.html
    rows: "body > dl > dt"
    fields: {command: ".", about: "following-sibling::dd[1]"}
  - package: debmake-doc
    path: doc/debmake-doc/html/ch05.ru.html
    rows: "dl.variablelist > dt"
    fields: {file: ".", about: "following-sibling::dd[1]"}
  - package: fontconfig
    path: doc/fontconfig/fontconfig-user.html
    rows: "div.REFSECT2"
    fields: {title: "h3", about: "p[1]"}
  - package: git-buildpackage
    path: doc/git-buildpackage/apidocs/undoccedSummary.html
    rows: "div.container-fluid > ul > li"
    fields: {name: "code", link: "code/a/@href"}
  - package: groff
    path: doc/groff-base/html/mom/docprocessing.html
    rows: "div.box-macro-args"
    fields: {macro: "b[1]", arguments: "kbd[1]"}
  - package: libexpat1-dev
    path: doc/libexpat1-dev/expat.html/reference.html
    rows: "h4[id^=XML_]"
    fields: {name: ".", declaration: "following-sibling::pre[1]"}
  - package: libflac-doc
    path: doc/libflac-doc/api/group__flac__format.html
    rows: "div.memitem"
    fields: {name: ".//td[@class='memname']", about: "div[@class='memdoc']"}
  - package: libpam-doc
    path: doc/libpam-doc/html/adg-interface-by-app-expected.html
    rows: "dl.variablelist > dt"
    fields: {name: ".", about: "following-sibling::dd[1]"}
  - package: libssh-doc
    path: doc/libssh-dev/html/group__libssh__sftp.html
    rows: "table.params tr"
    fields: {name: "td[@class='paramname']", about: "td[last()]"}
  - package: lua-filesystem-dev
    path: doc/lua-filesystem-dev/us/manual.html
    rows: "dl.reference > dt"
    fields: {call: "."}
  - package: lua-penlight-dev
    path: doc/lua-penlight-dev/docs/libraries/pl.utils.html
    rows: "table.function_list tr"
    fields: {call: "td[1]", about: "td[2]"}
  - package: nut-doc
    path: doc/nut-doc/html/FAQ.html
    rows: "dl.toc > dt"
    fields: {question: ".//a", link: ".//a/@href"}
  - package: python-requests-doc
    path: doc/python-requests-doc/html/api.html
    rows: "dl.py.method"
    fields: {name: "dt/span[contains(@class, 'descname')]", about: "dd/p[1]"}
  - package: rrdtool
    path: doc/rrdtool/html/rrdcached.html
    rows: "body > dl > dt"
    fields: {name: ".", about: "following-sibling::dd[1]"}
held_out:
  - package: erlang-doc
    path: doc/erlang-doc/doc/man_index.html
    rows: "table.man-index tr:has(td)"
    fields: {module: "td[1]", application: "td[2]"}
  - package: erlang-doc
    path: doc/erlang-doc/lib/common_test-1.23.3/doc/html/ct_master.html
    rows: "article.func"
    fields: {call: ".//h4", about: "(.//p)[1]"}
  - package: nim-doc
    path: doc/nim/html/heapqueue.html
    rows: "dl.item > div > dt"
    fields: {declaration: ".", about: "following-sibling::dd[1]"}
  - package: qtbase5-doc-html
    path: qt5/doc/qtwidgets/qtwidgets-module.html
    rows: "table.annotated tr"
    fields: {name: "td[1]", about: "td[2]"}
  - package: qtbase5-doc-html
    path: qt5/doc/qtprintsupport/qprinter.html
    rows: "table.valuelist tr:has(td)"
    fields: {constant: "td[1]", value: "td[2]"}
  - package: slurm-wlm-doc
    path: doc/slurm-wlm/html/man_index.html
    rows: "div.container > table tr:has(td)"
    fields: {command: "td[1]", about: "td[2]"}
  - package: gap-doc
    path: gap/doc/ref/chap17.html
    rows: "div.func"
    fields: {call: ".//td[1]", kind: ".//td[2]"}
  - package: swi-prolog-doc
    path: swi-prolog/doc/Manual/ordsets.html
    rows: "dt.pubdef"
    fields: {name: ".//strong", about: "following-sibling::dd[1]"}
  - package: cups-server-common
    path: cups/doc-root/help/ref-ppdcfile.html
    rows: "h2.title:has(+ h3)"
    fields: {directive: "a", syntax: "following-sibling::pre[1]"}
  - package: cppreference-doc-en-html
    path: cppreference/doc/html/en/cpp/algorithm.html
    rows: "tr.t-dsc:has(.t-dsc-member-div)"
    fields: {link: "td[1]//a/@href", about: "td[2]"}
  - package: libjs-underscore
    path: doc/libjs-underscore/index.html
    rows: "p:has(> b.header + code)"
    fields: {name: "b[1]", call: "code[1]"}
  - package: db5.3-doc
    path: doc/db5.3-doc/csharp/html/Properties_T_BerkeleyDB_RecnoDatabase.htm
    rows: "table.members tr:has(td)"
    fields: {name: "td[2]", about: "td[3]"}
  - package: racket-doc
    path: doc/racket/net/nntp.html
    rows: "table.RBoxed:has(.RktValDef, .RktSymDef)"
    fields: {name: "(.//*[contains(@class, 'RktValDef') or contains(@class, 'RktSymDef')])[1]", kind: ".//div[@class='RBackgroundLabelInner']"}
  - package: wireshark-doc
    path: doc/wireshark/wsug_html_chunked/ChUseMainToolbarSection.html
    rows: "table.table tbody tr"
    fields: {icon: ".//img/@src", item: "td[2]", about: "td[4]"}
  - package: shorewall-doc
    path: doc/shorewall-doc/html/quotes.htm
    rows: "div.blockquote"
    fields: {quote: ".//tr[1]/td[2]", by: ".//span[@class='attribution']"}
  - package: abs-guide
    path: doc/abs-guide/html/communications.html
    rows: "div.VARIABLELIST > dl > dt"
    fields: {command: ".", about: "following-sibling::dd[1]/p[1]"}
  - package: xterm
    path: doc/xterm/xterm.log.html
    rows: "h1:has(a[name^=xterm_]), h2:has(a[name^=xterm_])"
    fields: {patch: ".", changes: "following-sibling::ul[1]"}
  - package: povray-doc
    path: doc/povray/html/r3_3.html
    rows: "div.content-level-h5"
    fields: {title: "h5", opening: "p[1]"}
  - package: libboost1.74-doc
    path: doc/libboost1.74-doc/doc/html/boost/lockfree/queue.html
    rows: "li.listitem:has(> pre)"
    fields: {declaration: "pre[1]"}
  - package: cppreference-doc-en-html
    path: cppreference/doc/html/en/cpp/header.html
    rows: "tr.t-dsc:has(> td + td)"
    fields: {header: "td[1]", about: "td[2]"}
