from datetime import date, datetime, time
from zipfile import ZipFile

import pytest
import xlsxwriter
import xlwt

from queues.spreadsheets.cells import Fault, Figure, Moment, SourceRow
from queues.spreadsheets.workbook import open_workbook
from queues.spreadsheets.workbook.number_formats import number_reader


def read(path, sheet=None, most_rows=None):
    with open_workbook(path, sheet, most_rows) as book:
        return list(book.rows())


def raw_xlsx(path, rows, space="http://schemas.openxmlformats.org/spreadsheetml/2006/main", shared=""):
    links = '<Link Id="a" Type="x/worksheet" Target="/xl/One.xml"/><Link Id="b" Type="x/sharedStrings" Target="s.xml"/>'
    with ZipFile(path, "w") as archive:
        sheets = '<sheets><sheet name="One" r:id="a"/></sheets>'
        archive.writestr("xl/workbook.xml", f'<workbook xmlns="{space}" xmlns:r="r">{sheets}</workbook>')
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Links>{links}</Links>")
        archive.writestr("xl/s.xml", f'<sst xmlns="{space}">{shared}</sst>')
        data = f'<dimension ref="A1:A1"/><sheetData>{rows}</sheetData>'
        archive.writestr("xl/one.xml", f'<worksheet xmlns="{space}">{data}</worksheet>')
    return path


def raw_ods(path, sheets, styles=""):
    names = {name: name for name in ("office", "table", "text", "style")} | {"number": "datastyle"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    with ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body></office:document-content>",
        )
    return path


@pytest.mark.parametrize(
    ("stored", "code", "cell"),
    [
        ("23.0", "General", Figure("23")),
        ("23", "Standard", Figure("23")),
        ("0.30000000000000004", "", Figure("0.3")),
        ("1234.5599999999999", "#,##0.00", Figure("1234.56")),
        ("9.9999999999994316E-2", "0.00", Figure("0.1")),
        ("1.23456", "0.00", Figure("1.23456")),
        ("12345678901234.561", "0.00", Figure("12345678901234.56")),
        ("1E-7", "0.00E+00", Figure("0.0000001")),
        ("-0.0", "", Figure("0")),
        ("1.2345678901234499E+19", "0000", Figure("12345678901234500000")),
        ("12345678901234567891", "", Figure("12345678901234567891")),
        ("1E999", "", Fault("#NUM!")),
        ("4711", "0000000", Figure("4711", "0004711")),
        ("4711", r"000\-0000", Figure("4711", "000-4711")),
        ("123456789", "000-0000", Figure("123456789", "12345-6789")),
        ("42", '"ID-"0000;@', Figure("42", "ID-0042")),
        ("600001", r"[<=999]000;[<=9999]000\-00;000\-0000", Figure("600001", "060-0001")),
        ("612345678", '0#" "##" "##" "##" "##', Figure("612345678", "06 12 34 56 78")),
        ("47.5", "0000", Figure("47.5")),
        ("5", "00.00", Figure("5")),
        ("5", '[Red]0 "days"', Figure("5")),
        ("5", "#,##0.00 USD", Figure("5")),
        ("46089", "[$-F800]dddd, mmmm dd, yyyy", Moment("2026-03-08")),
        ("46089", '[$-411]ggge"年"m"月"d"日"', Moment("2026-03-08")),
        ("46089.5", "dd/mm/yy", Moment("2026-03-08T12:00:00")),
        ("46088.99999999", "d/m/y h:mm", Moment("2026-03-08T00:00:00")),
        ("46089.00000289352", "d/m/y h:mm:ss.000", Moment("2026-03-08T00:00:00.250")),
        ("59", "d/m/y", Moment("1900-02-28")),
        ("60", "d/m/y", Fault("########")),
        ("20260308", "d/m/y", Fault("########")),
        ("0.354166666666666", "h:mm AM/PM", Moment("08:30:00")),
        ("1.5", "[h]:mm", Moment("36:00:00")),
        ("-0.0625", "[h]:mm", Moment("-1:30:00")),
    ],
)
def test_a_number_is_read_by_its_format(stored, code, cell):
    assert number_reader(code)(stored) == cell


VALUES = [
    (23, "General", Figure("23")),
    (0.1 + 0.2, "0.00", Figure("0.3")),
    (4711, "0000000", Figure("4711", "0004711")),
    ("000123", "@", "000123"),
    (" 請求書\r\n_x0041_ ", "General", " 請求書\r\n_x0041_ "),
    (False, "General", False),
    (date(2026, 3, 8), "dd/mm/yyyy", Moment("2026-03-08")),
    (datetime(2026, 3, 8, 23, 59, 59), "dd/mm/yyyy hh:mm", Moment("2026-03-08T23:59:59")),
    (time(8, 30), "hh:mm", Moment("08:30:00")),
    (1.5, "[h]:mm", Moment("36:00:00")),
]


@pytest.mark.parametrize("options", [{}, {"date_1904": True, "constant_memory": True}])
def test_xlsx(tmp_path, options):
    with xlsxwriter.Workbook(tmp_path / "a", options) as book:
        sheet = book.add_worksheet()
        for column, (value, code, _) in enumerate(VALUES):
            sheet.write(1, column + 1, value, book.add_format({"num_format": code}))
        sheet.set_row(3, options={"hidden": True})
        sheet.write_formula("A4", "=NA()", None, "#N/A")
        sheet.write_formula("B4", "=1+1")
        sheet.write_formula("C4", "=1+2", None, 3)
        sheet.write_rich_string("D4", "Acme ", book.add_format({"bold": True}), "Ltd")
        sheet.merge_range("A5:C5", "merged", book.add_format())
    assert read(tmp_path / "a") == [
        SourceRow(2, [None] + [cell for _, _, cell in VALUES]),
        SourceRow(4, [Fault("#N/A"), Fault("=1+1"), Figure("3"), "Acme Ltd"], hidden=True),
        SourceRow(5, ["merged"]),
    ]


@pytest.mark.parametrize("from_1904", [False, True])
def test_xls(tmp_path, from_1904):
    book = xlwt.Workbook()
    book.dates_1904 = from_1904
    secret, sheet = book.add_sheet("Secret"), book.add_sheet("Data")
    secret.write(0, 0, "no")
    secret.visibility = 1
    for column, (value, code, _) in enumerate(VALUES):
        sheet.write(1, column + 1, value, xlwt.easyxf(num_format_str=code))
    sheet.row(3).set_cell_error(0, "#DIV/0!")
    sheet.row(3).hidden = True
    book.save(tmp_path / "a")
    assert read(tmp_path / "a") == [
        SourceRow(2, [None] + [cell for _, _, cell in VALUES]),
        SourceRow(4, [Fault("#DIV/0!")], hidden=True),
    ]


def test_a_strict_xlsx_with_no_cell_addresses_and_a_wrong_size(tmp_path):
    rows = """
        <row><c t="s"><v>0</v></c><c/><c t="d"><v>2026-03-08T00:00:00Z</v></c><c><f>A1</f><v/></c></row>
        <row><c t="str"><f>""</f><v/></c></row>
        <row><c><f>1-1</f><v>0</v></c><c t="inlineStr"><is><t>_xD83D__xDE00_</t></is></c><c><v>x</v></c></row>"""
    shared = "<si><r><t>課</t></r><r><t>長</t></r><rPh><t>カチョウ</t></rPh></si>"
    assert read(raw_xlsx(tmp_path / "a", rows, "http://purl.oclc.org/ooxml/spreadsheetml/main", shared)) == [
        SourceRow(1, ["課長", None, Moment("2026-03-08"), Fault("=A1")]),
        SourceRow(3, [Figure("0"), "😀", Fault("x")]),
    ]


def test_ods(tmp_path):
    styles = """
        <number:number-style style:name="N"><number:number number:min-integer-digits="7">
          <number:embedded-text number:position="4">-</number:embedded-text></number:number></number:number-style>
        <style:style style:name="code" style:family="table-cell" style:data-style-name="N"/>
        <style:style style:name="off" style:family="table"><style:table-properties table:display="false"/></style:style>
    """
    sheets = """
        <table:table table:name="Secret" table:style-name="off">
          <table:table-row><table:table-cell><text:p>no</text:p></table:table-cell></table:table-row></table:table>
        <table:table table:name="Data">
          <table:table-column table:default-cell-style-name="code"/>
          <table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>
          <table:table-header-rows><table:table-row>
            <table:table-cell office:value-type="float" office:value="4711" table:number-columns-repeated="2"/>
            <table:covered-table-cell/>
            <table:table-cell office:value-type="currency" office:value="0.30000000000000004"/>
            <table:table-cell office:value-type="boolean" office:boolean-value="true"/>
            <table:table-cell office:value-type="date" office:date-value="2026-03-07T23:59:59.9999997"/>
            <table:table-cell office:value-type="time" office:time-value="PT08H29M59.999999S"/>
            <table:table-cell office:value-type="time" office:time-value="PT36H00M00S"/>
            <table:table-cell office:value-type="string"><office:annotation><text:p>note</text:p></office:annotation>
              <text:p>a<text:s text:c="2"/><text:span>b</text:span>c</text:p><text:p>d</text:p></table:table-cell>
            <table:table-cell table:number-columns-repeated="16000"/>
          </table:table-row></table:table-header-rows>
          <table:table-row table:visibility="filter" table:number-rows-repeated="2">
            <table:table-cell table:formula="of:=NA()" office:value-type="float" office:value="0">
              <text:p>#N/A</text:p></table:table-cell>
            <table:table-cell table:formula="of:=1+1"/>
          </table:table-row>
          <table:table-row table:number-rows-repeated="1048000"><table:table-cell/></table:table-row>
        </table:table>
        <table:table table:name="Last"/>"""
    figures = [Figure("4711", "000-4711"), Figure("4711"), None, Figure("0.3")]
    with open_workbook(raw_ods(tmp_path / "a", sheets, styles), None, None) as book:
        assert (book.format, book.sheets, book.sheet) == ("ods", ["Secret", "Data", "Last"], "Data")
        assert list(book.rows()) == [
            SourceRow(3, [*figures, True, Moment("2026-03-08"), Moment("08:30:00"), Moment("36:00:00"), "a  bc\nd"]),
            SourceRow(4, [Fault("#N/A"), Fault("=1+1")], hidden=True),
            SourceRow(5, [Fault("#N/A"), Fault("=1+1")], hidden=True),
        ]
