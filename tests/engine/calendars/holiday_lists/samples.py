import io

import openpyxl


def workbook(*sheets, hidden=(), **named):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in [*((None, rows) for rows in sheets), *named.items()]:
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def ics(*events):
    body = "".join(f"BEGIN:VEVENT\nUID:{at}\n{event}\nEND:VEVENT\n" for at, event in enumerate(events))
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{body}END:VCALENDAR\n"
