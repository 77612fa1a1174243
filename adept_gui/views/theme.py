"""The light and the dark look. Views take their colours from the application's palette."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

_Role = QPalette.ColorRole
_ROLES = (
    _Role.Window,
    _Role.Base,
    _Role.Button,
    _Role.Mid,
    _Role.Text,
    _Role.PlaceholderText,
    _Role.Highlight,
    _Role.Accent,
)
_DARK = ("#1d2026", "#15171b", "#2a2e36", "#363b45", "#e4e7ec", "#98a0ad", "#27435f", "#56b4e9")
_LIGHT = ("#f1f2f5", "#ffffff", "#fbfbfc", "#d3d7de", "#1d2026", "#626b78", "#d3e6f7", "#0072b2")
_STYLE = """
QToolTip {{ color: {text}; background: {button}; border: 1px solid {line}; padding: 4px; }}
QSplitter::handle {{ background: {window}; }}
QTabWidget::pane {{ border: none; border-top: 1px solid {line}; }}
QTabBar::tab {{ padding: 7px 11px; color: {muted}; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-bottom-color: {accent}; }}
QAbstractItemView {{ border: none; outline: none; }}
QTreeView::item {{ padding: 2px 0; }}
QTreeView::item:selected {{ background: {highlight}; color: {text}; }}
QHeaderView::section {{ background: {base}; color: {muted}; border: none; padding: 4px; }}
QLineEdit#field, QPushButton {{ border: 1px solid {line}; border-radius: 4px; padding: 4px 9px; }}
QPushButton {{ background: {button}; }}
QPushButton:hover, QPushButton:default, QLineEdit#field:focus {{ border-color: {accent}; }}
QPushButton:checked {{ background: {highlight}; }}
QPushButton:disabled {{ color: {muted}; background: transparent; }}
QToolButton {{ border: none; border-radius: 4px; padding: 3px 5px; }}
QToolButton:hover {{ background: {line}; }}
QToolButton:checked {{ background: {highlight}; }}
QToolButton::menu-indicator {{ image: none; }}
QCheckBox::indicator:unchecked, QTreeView::indicator:unchecked {{ border: 1px solid {muted}; border-radius: 2px; }}
QProgressBar {{ border: none; background: {line}; border-radius: 2px; max-height: 4px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 2px; }}
QLabel[tone="muted"], QLabel[tone="heading"] {{ color: {muted}; }}
QLabel[tone="heading"], QLabel[tone="strong"] {{ font-weight: 600; }}
QLabel[tone="heading"] {{ padding-top: 8px; }}
QLabel[tone="large"] {{ font-size: 13pt; }}
QFrame#banner {{ background: rgba(213, 94, 0, 50); border: 1px solid #d55e00; border-radius: 4px; }}
"""


def apply_theme(dark: bool) -> None:
    colours = _DARK if dark else _LIGHT
    window, base, button, line, text, muted, highlight, accent = colours
    palette = QPalette(QColor(button), QColor(window))
    for role, colour in zip(_ROLES, colours, strict=True):
        palette.setColor(role, QColor(colour))
    for role in (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.HighlightedText):
        palette.setColor(role, QColor(text))
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(muted))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(palette)
    names = {"window": window, "base": base, "button": button, "line": line, "text": text, "muted": muted}
    application.setStyleSheet(_STYLE.format(highlight=highlight, accent=accent, **names))


def colour(role: QPalette.ColorRole) -> QColor:
    return QApplication.palette().color(role)


BASE, LINE, TEXT, MUTED, HIGHLIGHT, ACCENT = (
    _Role.Base,
    _Role.Mid,
    _Role.Text,
    _Role.PlaceholderText,
    _Role.Highlight,
    _Role.Accent,
)
