from mcp_desk.ui.kit.controls import tabs
from mcp_desk.ui.kit.icons import icon


def test_an_icon_widens_its_tab_by_itself_and_one_gap(bot):
    bot.addWidget(bar := tabs("Tabs", "Check", "Check", "Check", "Check"))
    bar.setTabIcon(2, icon("error"))
    assert bar.tabRect(2).width() - bar.tabRect(1).width() == bar.iconSize().width() + 4
