#!/bin/sh
# Packages: xsltproc xmlstarlet python3-lxml libxml-libxml-perl
set -eu
cd "$(mktemp -d)"
echo '<shop><item price="3">tea</item><item price="4">jam</item></shop>' >shop.xml
cat >sum.xsl <<'END'
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform">
  <template match="/"><value-of select="sum(//@price)"/></template>
</stylesheet>
END
xsltproc sum.xsl shop.xml
xmlstarlet edit --update '//item[1]' --value coffee shop.xml
echo '<broken>' | xmlstarlet validate --err - 2>&1 || echo "status $?"
# These write their own callbacks into the library's structs, and copy them.
python3 - <<'END'
from lxml import etree
print([element.text for _, element in etree.iterparse("shop.xml", tag="item")])
print(etree.parse("shop.xml").xpath("loud(string(//item))", extensions={(None, "loud"): lambda _, text: text.upper()}))
print(etree.tostring(etree.HTML("<p>open<b>tags")))
print(str(etree.XSLT(etree.parse("sum.xsl"))(etree.parse("shop.xml"))))
END
perl -MXML::LibXML -e 'print XML::LibXML->load_xml(location => "shop.xml")->findvalue("count(//item)"), "\n"'
