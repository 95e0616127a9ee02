import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.inject.Injector;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import org.apache.druid.cli.DumpSegment;
import org.apache.druid.guice.StartupInjectorBuilder;
import org.apache.druid.segment.IndexIO;
import org.apache.druid.segment.QueryableIndex;
import org.apache.druid.segment.column.ColumnType;

/** Druid's dump-segment tool for many segments in one JVM. Its arguments are pairs: a segment, a folder for its dumps. */
public class SegmentProbe {
  public static void main(String[] arguments) throws Exception {
    DumpSegment tool = new DumpSegment();
    new StartupInjectorBuilder().forServer().build().injectMembers(tool);
    Injector injector = tool.makeInjector();
    for (int i = 0; i < arguments.length; i += 2) {
      try (QueryableIndex segment = injector.getInstance(IndexIO.class).loadIndex(new File(arguments[i]))) {
        dump(injector, segment, arguments[i + 1]);
      }
    }
    System.exit(0);
  }

  private static void dump(Injector injector, QueryableIndex segment, String folder) throws Exception {
    List<String> columns = new ArrayList<>(List.of("__time"));
    columns.addAll(segment.getColumnNames());
    List<Object> facts = new ArrayList<>(List.of(segment.getDataInterval(), segment.getMetadata()));
    for (String column : columns) {
      var capabilities = segment.getColumnCapabilities(column);
      facts.add(List.of(column, capabilities.asTypeString(), capabilities.hasMultipleValues().isTrue(),
          capabilities.hasNulls().isMaybeTrue(), capabilities.hasBitmapIndexes()));
      if (ColumnType.NESTED_DATA.equals(capabilities.toColumnType())) {
        DumpSegment.runDumpNestedColumn(injector, folder + "/nested-" + column, segment, column);
      }
    }
    injector.getInstance(ObjectMapper.class).writeValue(new File(folder, "facts"), facts);
    DumpSegment.runDump(injector, folder + "/rows", segment, columns, null, false);
    DumpSegment.runBitmaps(injector, folder + "/bitmaps", segment, columns, false);
  }
}
